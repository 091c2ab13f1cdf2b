schema_resource = gnome.compile_resources('schema-resource', 'schema.gresource.xml',
  c_name: 'bl_schema',
)

ui_resource = gnome.compile_resources('ui-resource', 'ui.gresource.xml',
  c_name: 'bl_ui',
  source_dir: ['.', '../data'],
)

protobuf_messages = []
foreach name : ['otlp', 'pprof']
  protobuf_messages += custom_target(input: name + '.proto', output: [name + '.pb-c.c', name + '.pb-c.h'],
    command: [find_program('protoc-c'), '--proto_path=@CURRENT_SOURCE_DIR@', '--c_out=@OUTDIR@', '@INPUT@'],
  )
endforeach
