schema_resource = gnome.compile_resources('schema-resource', 'schema.gresource.xml',
  c_name: 'bl_schema',
)
