<?xml version="1.0" encoding="UTF-8"?>
<gresources>
  <gresource prefix="/org/beamline/Beamline/migrate">
    <file>beamline_adapter.beam</file>
    <file>beamline_calls.beam</file>
    <file>beamline_clauses.beam</file>
    <file>beamline_inline.beam</file>
    <file>beamline_leftovers.beam</file>
    <file>beamline_migrate.beam</file>
    <file>beamline_source.beam</file>
    <file>beamline_tokens.beam</file>
    <file>adapters/dict_to_maps.erl</file>
    <file>adapters/global_group_to_s_group.erl</file>
    <file>adapters/pg2_to_pg.erl</file>
  </gresource>
</gresources>
