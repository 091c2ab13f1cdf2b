ncurses = dependency('ncursesw', include_type: 'system').partial_dependency(link_args: true, links: true)

subdir('migrate')

commands = static_library('commands',
  files('bookmark.c', 'command.c', 'convert.c', 'diff.c', 'export.c', 'import.c', 'lay-out.c', 'live.c', 'main.c',
    'options.c', 'probes.c', 'query.c', 'record-options.c', 'record.c', 'report.c', 'terminal-job.c', 'top-screen.c',
    'top.c', 'window.c'),
  migrate_sources,
  dependencies: [core, ncurses],
)

beamline_window = executable('beamline-window', link_whole: commands, dependencies: [ui, ncurses], install: true)
beamline = executable('beamline', 'window-program.c', link_whole: commands, dependencies: [core, ncurses], install: true)
