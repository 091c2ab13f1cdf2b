beamline = executable('beamline',
  files('cluster-options.c', 'command.c', 'convert.c', 'export.c', 'import.c', 'lay-out.c', 'main.c', 'record.c', 'report.c', 'terminal-job.c', 'window.c'),
  dependencies: ui,
  install: true,
)
