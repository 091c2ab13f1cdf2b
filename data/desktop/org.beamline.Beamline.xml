<?xml version="1.0" encoding="UTF-8"?>
<mime-info xmlns="http://www.freedesktop.org/standards/shared-mime-info">
  <mime-type type="application/x-beamline-workspace">
    <comment>Beamline workspace</comment>
    <sub-class-of type="application/vnd.sqlite3"/>
    <icon name="org.beamline.Beamline"/>
    <glob pattern="*.beamline"/>
    <magic priority="60">
      <match type="string" offset="0" value="SQLite format 3"><match type="string" offset="68" value="BEAM"/></match>
    </magic>
  </mime-type>
  <mime-type type="application/x-erlang-trace">
    <comment>Erlang trace file</comment>
    <glob pattern="*.trc" weight="40"/>
    <magic priority="40">
      <match type="big16" offset="0" value="0"><match type="big16" offset="5" value="0x8368"/></match>
    </magic>
  </mime-type>
</mime-info>
