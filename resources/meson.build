schema_resource = gnome.compile_resources('schema-resource', 'schema.gresource.xml',
  c_name: 'bl_schema',
)

ui_resource = gnome.compile_resources('ui-resource', 'ui.gresource.xml',
  c_name: 'bl_ui',
  source_dir: ['.', '../data'],
)

otlp_messages = custom_target(input: 'otlp.proto', output: ['otlp.pb-c.c', 'otlp.pb-c.h'],
  command: [find_program('protoc-c'), '--proto_path=@CURRENT_SOURCE_DIR@', '--c_out=@OUTDIR@', '@INPUT@'],
)
