#include "app/command.h"

#include "core/base/error.h"
#include "core/base/input.h"
#include "core/base/path.h"
#include "core/load/cache.h"

#include <gio/gunixoutputstream.h>
#include <glib/gstdio.h>
#include <unistd.h>

static bool copy_to_standard_output(const char *path, GError **error) {
  g_autoptr(GFile) file = bl_path_new_file(path);
  g_autoptr(GFileInputStream) input = g_file_read(file, NULL, error);
  g_autoptr(GOutputStream) output = g_unix_output_stream_new(STDOUT_FILENO, FALSE);
  g_unlink(path); /* now, since a closed pipe ends the program */
  return input &&
         g_output_stream_splice(output, G_INPUT_STREAM(input), G_OUTPUT_STREAM_SPLICE_NONE, NULL, error) >= 0;
}

/* SQLite needs a file to write, so the workspace passes through the cache folder. */
static bool import_to_standard_output(BlOptions *options, GError **error) {
  g_autofree char *path = bl_cache_dup_scratch_path(error);
  g_autoptr(BlWorkspace) workspace = path ? bl_command_load(options, options->words, path, error) : NULL;
  return workspace && copy_to_standard_output(path, error);
}

bool bl_command_import(char **arguments, GError **error) {
  gboolean force = FALSE;
  const GOptionEntry own[] = {
      {"force", 'f', 0, G_OPTION_ARG_NONE, &force, "Replace the output if it exists", NULL}, {0}};
  const BlSyntax syntax = {
      .usage = "INPUT... -o FILE.beamline",
      .summary = "Reads traces into a workspace, which opens at once and no longer needs them.",
      .details = "Examples:\n"
                 "  beamline import run.trc -o run.beamline\n"
                 "  beamline import ttb_upload_ttb-20260101-120000/ -o cluster.beamline\n"
                 "  ssh host cat run.trc.gz | beamline import - -o run.beamline --force\n",
      .output = "The workspace to write, or - for standard output",
      .own_options = own,
  };
  g_auto(BlOptions) options = {0};
  if (!bl_options_parse(&options, &syntax, arguments, error))
    return false;
  if (!options.output)
    return bl_fail(error, BL_ERROR_USAGE, "Name the workspace to write with -o.");
  if (g_str_equal(options.output, BL_STANDARD_STREAM))
    return import_to_standard_output(&options, error);
  if (!force && options.words[0] && g_file_test(options.output, G_FILE_TEST_EXISTS))
    return bl_fail(error, BL_ERROR_OUTPUT, "%s already exists; add --force to replace it.", options.output);
  g_autoptr(BlWorkspace) workspace = bl_command_load(&options, options.words, options.output, error);
  return workspace != NULL;
}
