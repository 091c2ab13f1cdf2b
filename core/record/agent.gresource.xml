<?xml version="1.0" encoding="UTF-8"?>
<gresources>
  <gresource prefix="/org/beamline/Beamline/agent">
    <file>library.so</file>
    <file>beamline_agent.beam</file>
    <file>beamline_aspects.beam</file>
    <file>beamline_census.beam</file>
    <file>beamline_collector.beam</file>
    <file>beamline_counts.beam</file>
    <file>beamline_guard.beam</file>
    <file>beamline_largest.beam</file>
    <file>beamline_link.beam</file>
    <file>beamline_patterns.beam</file>
    <file>beamline_probes.beam</file>
    <file>beamline_samples.beam</file>
    <file>beamline_select.beam</file>
    <file>beamline_shape.beam</file>
    <file>beamline_stacks.beam</file>
    <file>beamline_sums.beam</file>
    <file>beamline_top.beam</file>
    <file>beamline_trace.beam</file>
    <file>beamline_tracer.beam</file>
    <file>int.beam</file>
    <file>beamline_bridge.beam</file>
    <file>beamline_epmd.beam</file>
    <file>beamline_reach.beam</file>
  </gresource>
</gresources>
