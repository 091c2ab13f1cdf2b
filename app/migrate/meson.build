migrate_beams = []
foreach module : ['adapter', 'calls', 'clauses', 'inline', 'leftovers', 'migrate', 'source', 'tokens']
  migrate_beams += custom_target(input: 'beamline_@0@.erl'.format(module), output: '@BASENAME@.beam',
    depend_files: 'beamline_tokens.hrl',
    command: [erlc, '+deterministic', '-o', '@OUTDIR@', '@INPUT@'],
  )
endforeach

migrate_sources = [
  files('command.c', 'folder.c'),
  gnome.compile_resources('migrate-resource', 'migrate.gresource.xml', c_name: 'bl_migrate', dependencies: migrate_beams),
]
