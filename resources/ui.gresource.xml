<?xml version="1.0" encoding="UTF-8"?>
<gresources>
  <gresource prefix="/org/beamline/Beamline">
    <file>gtk/help-overlay.ui</file>
    <file>icons/scalable/apps/org.beamline.Beamline.svg</file>
    <file>ui/context-menu.ui</file>
    <file compressed="true">samples/hot-function.beamline</file>
    <file compressed="true">samples/leak.beamline</file>
    <file compressed="true">samples/slow-route.beamline</file>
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
