schema_resource = gnome.compile_resources('schema-resource', 'schema.gresource.xml',
  c_name: 'bl_schema',
)

ui_resource = gnome.compile_resources('ui-resource', 'ui.gresource.xml',
  c_name: 'bl_ui',
  source_dir: ['.', '../data'],
)
