<?xml version="1.0" encoding="UTF-8"?>
<gresources>
  <gresource prefix="/org/beamline/Beamline">
    <file>gtk/help-overlay.ui</file>
    <file>icons/scalable/apps/org.beamline.Beamline.svg</file>
    <file>samples/checkout.trc.xz</file>
    <file>samples/cluster.tar.xz</file>
    <file>samples/elixir-tasks.trc.xz</file>
    <file>style.css</file>
    <file>ui/live-bar.ui</file>
    <file>ui/record-dialog.ui</file>
    <file>ui/record-form.ui</file>
    <file>ui/range-bar.ui</file>
    <file>ui/welcome.ui</file>
    <file>ui/window.ui</file>
    <file>ui/workbench.ui</file>
  </gresource>
</gresources>
