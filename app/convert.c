#include "app/command.h"

#include "core/base/error.h"
#include "core/export/convert.h"
#include "core/export/dataset.h"

static char *describe_formats(void) {
  GString *text = g_string_new("Formats:\n");
  for (const BlFormat *const *format = bl_formats; *format; format++)
    g_string_append_printf(text, "  %-12s%s\n", (*format)->name, (*format)->description);
  g_string_append(
      text, "  dataset     the SQL tables of each input, as Parquet files in a folder, for DuckDB or Spark\n"
            "\nExamples:\n"
            "  beamline convert chrome run.trc --from 10ms --to 20ms -o run.json\n"
            "  beamline convert folded fprof.trace --on-scheduler -o - | flamegraph.pl > run.svg\n"
            "  beamline convert pprof perf.txt --profile cycles -o cycles.pprof\n"
            "  beamline convert dataset recordings/*.beamline -o fleet\n");
  return g_string_free(text, FALSE);
}

static bool convert(const BlFormat *format, BlOptions *options, bool folds_recursion, GError **error) {
  g_autoptr(BlWorkspace) workspace = bl_command_load(options, options->words + 1, NULL, error);
  if (!workspace)
    return false;
  g_autoptr(BlReader) reader = bl_workspace_borrow(workspace, NULL);
  g_autoptr(BlActorList) actor_list = options->processes ? bl_actor_list_load(reader) : NULL;
  g_autoptr(BlIdSet) chosen = NULL;
  BlConversion conversion = {.query.range = options->range, .folds_recursion = folds_recursion};
  if (!bl_command_resolve(options, reader, actor_list, &chosen, error) ||
      !bl_command_choose_profile(options, bl_workspace_get_recording(workspace), format->need,
                                 &conversion.query.options, error))
    return false;
  if ((options->from || options->to) &&
      !bl_command_choose_range(options, bl_workspace_get_recording(workspace), &(BlSpan){0}, error))
    return false;
  conversion.query.processes = chosen;
  return bl_convert(format, reader, conversion, options->output, error);
}

/* Here each input is a recording of its own. */
static bool convert_dataset(BlOptions *options, GError **error) {
  if (!options->output || g_str_equal(options->output, "-") || !options->words[1])
    return bl_fail(error, BL_ERROR_USAGE, "Name the recordings, and with -o the folder to write into.");
  if (options->from || options->to || options->processes)
    return bl_fail(error, BL_ERROR_USAGE,
                   "A dataset has whole recordings, so it takes no --from, --to or --process.");
  for (char **input = options->words + 1; *input; input++) {
    g_autoptr(BlWorkspace) workspace = bl_command_load(options, (char *[]){*input, NULL}, NULL, error);
    g_autoptr(BlReader) reader = workspace ? bl_workspace_borrow(workspace, NULL) : NULL;
    if (!reader || !bl_dataset_add(options->output, reader, error))
      return false;
  }
  return true;
}

bool bl_command_convert(char **arguments, GError **error) {
  gboolean folds_recursion = FALSE;
  const GOptionEntry own[] = {{"fold-recursion", 0, 0, G_OPTION_ARG_NONE, &folds_recursion,
                               "Let each function stand once in a stack", NULL},
                              {0}};
  g_autofree char *details = describe_formats();
  const BlSyntax syntax = {.usage = "FORMAT INPUT... -o FILE",
                           .summary = "Writes a recording for another tool.",
                           .details = details,
                           .output = "The file to write, or - for standard output",
                           .takes_range = true,
                           .takes_profile = true,
                           .own_options = own};
  g_auto(BlOptions) options = {0};
  if (!bl_options_parse(&options, &syntax, arguments, error))
    return false;
  if (!options.words[0])
    return bl_fail(error, BL_ERROR_USAGE, "Name a format to write, such as folded or chrome.");
  if (g_ascii_strcasecmp(options.words[0], "dataset") == 0)
    return convert_dataset(&options, error);
  const BlFormat *format = bl_format_named(options.words[0]);
  if (!format)
    return bl_fail(error, BL_ERROR_USAGE, "There is no format “%s” to write.", options.words[0]);
  if (!options.output)
    return bl_fail(error, BL_ERROR_USAGE, "Name the file to write with -o.");
  return convert(format, &options, folds_recursion, error);
}
