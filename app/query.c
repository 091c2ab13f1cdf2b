#include "app/command.h"

#include "core/base/error.h"
#include "core/export/output.h"
#include "core/export/query.h"
#include "core/features/registry.h"
#include "core/store/sql/sql.h"

static char *describe_examples(void) {
  GString *text = g_string_new("Examples:\n  beamline query run.beamline --schema\n");
  for (const BlSqlNote *example = bl_sql_examples; example->name; example++) {
    g_autofree char *line = g_strdelimit(g_strdup(example->text), "\n", ' ');
    g_string_append_printf(text, "  beamline query run.beamline \"%s\"\n", line);
  }
  return g_string_free(text, FALSE);
}

static bool write_schema(BlReader *reader, const char *path, GError **error) {
  g_autoptr(GPtrArray) schema = bl_sql_dup_schema(reader, bl_all_streams());
  g_autoptr(BlOutput) output = bl_reader_check(reader, error) ? bl_output_open(path, error) : NULL;
  for (guint i = 0; output && i < schema->len; i++)
    bl_write_line(output->stream, "%s", (const char *)schema->pdata[i]);
  return output && bl_output_commit(output, error);
}

bool bl_command_query(char **arguments, GError **error) {
  gboolean shows_schema = FALSE;
  const GOptionEntry own[] = {
      {"schema", 0, 0, G_OPTION_ARG_NONE, &shows_schema, "List the tables and their columns", NULL}, {0}};
  g_autofree char *details = describe_examples();
  const BlSyntax syntax = {.usage = "INPUT... SQL",
                           .summary = "Runs one query in SQLite's dialect. It can only read.",
                           .details = details,
                           .output = "Write to FILE, not to standard output",
                           .own_options = own,
                           .prints_table = true};
  g_auto(BlOptions) options = {0};
  BlTableFormat format;
  if (!bl_options_parse(&options, &syntax, arguments, error) ||
      !bl_options_choose_format(&options, &format, error))
    return false;
  guint count = g_strv_length(options.words);
  if (!shows_schema && count < 2)
    return bl_fail(error, BL_ERROR_USAGE, "Name an input, and then the query in quotes.");
  g_autofree char *text = shows_schema ? NULL : g_steal_pointer(&options.words[count - 1]);
  g_autoptr(BlWorkspace) workspace = bl_command_load(&options, options.words, NULL, error);
  if (!workspace)
    return false;
  g_autoptr(BlReader) reader = bl_workspace_borrow(workspace, NULL);
  return text ? bl_query_write(reader, text, format, bl_options_output(&options), error)
              : write_schema(reader, bl_options_output(&options), error);
}
