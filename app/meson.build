beamline = executable('beamline',
  files('bookmark.c', 'command.c', 'convert.c', 'diff.c', 'export.c', 'import.c', 'lay-out.c', 'live.c',
    'main.c', 'options.c', 'probes.c', 'query.c', 'record-options.c', 'record.c', 'report.c', 'terminal-job.c', 'window.c'),
  dependencies: ui,
  install: true,
)
