<?xml version="1.0" encoding="UTF-8"?>
<gresources>
  <gresource prefix="/org/beamline/Beamline">
    <file>libraries.ini</file>
    <file>report.css</file>
    <file>schema.sql</file>
    <file>cluster.sql</file>
  </gresource>
</gresources>
