<?xml version="1.0" encoding="UTF-8"?>
<component type="desktop-application">
  <id>org.beamline.Beamline</id>
  <name>Beamline</name>
  <summary>See why an Erlang or Elixir system does not scale</summary>
  <metadata_license>CC0-1.0</metadata_license>
  <description>
    <p>
      Beamline is a profiler for Erlang and Elixir. It records a command, records or watches running nodes, or opens
      the trace files of dbg, ttb, fprof and Percept, and says what is wrong.
    </p>
    <p>
      It shows when each process ran, when it could have run and whom it waited for, in timelines, process trees,
      flame graphs and replays of schedulers and of the messages between nodes.
    </p>
  </description>
  <launchable type="desktop-id">org.beamline.Beamline.desktop</launchable>
  <provides>
    <binary>beamline</binary>
    <mediatype>application/x-beamline-workspace</mediatype>
    <mediatype>application/x-erlang-trace</mediatype>
  </provides>
  <content_rating type="oars-1.1"/>
  <releases>
    <release version="0.1.0" date="2026-12-26"/>
  </releases>
</component>
