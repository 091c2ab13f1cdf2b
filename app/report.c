#include "app/command.h"

#include "core/base/error.h"
#include "core/base/input.h"
#include "core/export/output.h"
#include "core/export/report.h"

static char *describe_tables(void) {
  GString *text = g_string_new("Tables:\n");
  for (const BlReport *const *report = bl_reports; *report; report++)
    g_string_append_printf(text, "  %-12s%s\n", (*report)->name, (*report)->description);
  g_string_append(text, "\nExamples:\n"
                        "  beamline report summary run.trc\n"
                        "  beamline report processes run.beamline --from 1.5s --to 2s --json\n"
                        "  beamline report waits run.trc --process counter --csv\n"
                        "  beamline report functions fprof.trace --on-scheduler\n");
  return g_string_free(text, FALSE);
}

static bool write_report(const BlReport *report, const BlOptions *options, BlTableFormat format,
                         GError **error) {
  g_autoptr(BlWorkspace) workspace = bl_command_load(options, options->words + 1, NULL, error);
  if (!workspace)
    return false;
  g_autoptr(BlReader) reader = bl_workspace_borrow(workspace, NULL);
  g_autoptr(BlRoster) roster = report->needs_roster || options->processes ? bl_roster_load(reader) : NULL;
  g_autoptr(BlIdSet) chosen = NULL;
  const BlRecording *recording = bl_workspace_get_recording(workspace);
  BlProfileOptions profile;
  if (!bl_command_resolve(options, reader, roster, &chosen, error) ||
      !bl_command_choose_profile(options, recording, report->need, &profile, error))
    return false;
  g_autofree char *lack =
      recording->profiles->len == 0 ? bl_profile_dup_obstacle(recording, 0, report->need) : NULL;
  if (lack)
    bl_command_complain("warning: ", lack);
  if (chosen && !report->needs_roster && !report->need)
    bl_command_complain("warning: ", "This table is about whole nodes, so --process does not change it.");
  g_autoptr(GArray) actors = chosen ? bl_id_set_dup_array(chosen) : NULL;
  BlReportQuery query = {options->range, roster, actors, profile};
  return bl_report_write(report, reader, &query, format,
                         options->output ? options->output : BL_STANDARD_STREAM, error);
}

static BlTableFormat choose_format(bool as_json, bool as_csv, const char *output) {
  if (as_json || (!as_csv && output && bl_path_has_extension(output, "json")))
    return BL_TABLE_JSON;
  return as_csv || (output && bl_path_has_extension(output, "csv")) ? BL_TABLE_CSV : BL_TABLE_TEXT;
}

bool bl_command_report(char **arguments, GError **error) {
  gboolean as_json = FALSE;
  gboolean as_csv = FALSE;
  const GOptionEntry own[] = {
      {"json", 0, 0, G_OPTION_ARG_NONE, &as_json, "Print JSON", NULL},
      {"csv", 0, 0, G_OPTION_ARG_NONE, &as_csv, "Print CSV", NULL},
      {0},
  };
  g_autofree char *details = describe_tables();
  const BlSyntax syntax = {
      "TABLE INPUT...",  "Prints a table of figures.", details, "Write to FILE, not to standard output", true,
      .own_options = own};
  g_auto(BlOptions) options = {0};
  if (!bl_options_parse(&options, &syntax, arguments, error))
    return false;
  if (as_json && as_csv)
    return bl_fail(error, BL_ERROR_USAGE, "Choose one of --json and --csv.");
  if (!options.words[0])
    return bl_fail(error, BL_ERROR_USAGE, "Name a table, such as summary or processes.");
  const BlReport *report = bl_report_named(options.words[0]);
  if (!report)
    return bl_fail(error, BL_ERROR_USAGE, "There is no table “%s”.", options.words[0]);
  return write_report(report, &options, choose_format(as_json, as_csv, options.output), error);
}
