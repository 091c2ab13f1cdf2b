ui_sources = files(
  'application.c',
  'pages/compare-page.c',
  'pages/diagram-page.c',
  'pages/lanes-page.c',
  'pages/outline-cells.c',
  'pages/outline-model.c',
  'pages/outline-page.c',
  'pages/page.c',
  'pages/timeline-page.c',
  'session/job.c',
  'session/session.c',
  'shell/call-charts.c',
  'shell/file-actions.c',
  'shell/inspection.c',
  'shell/inspector.c',
  'shell/opening.c',
  'shell/saving.c',
  'shell/view-actions.c',
  'shell/welcome.c',
  'shell/window-size.c',
  'shell/window.c',
  'shell/workbench.c',
  'widgets/actor-link.c',
  'widgets/camera-gestures.c',
  'widgets/canvas.c',
  'widgets/hover-card.c',
  'widgets/look.c',
  'widgets/range-bar.c',
  'widgets/time-gestures.c',
)

ui_dependencies = [
  core,
  dependency('gtk4', version: '>= 4.8', include_type: 'system'),
  dependency('libadwaita-1', version: '>= 1.2', include_type: 'system'),
]

ui = declare_dependency(
  link_whole: static_library('ui', ui_sources, ui_resource, dependencies: ui_dependencies),
  dependencies: ui_dependencies,
)
