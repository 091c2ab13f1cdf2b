#include "app/command.h"

#include "core/base/error.h"
#include "core/export/report.h"
#include "core/store/catalog/bookmarks.h"

enum { LAST_CALL = 10000, NO_LIMIT = G_MININT };

typedef struct {
  const BlReport *report;
  BlTableFormat format;
  BlSeverity fails_on; /* BL_N_SEVERITIES for none */
  int call;
  const char *sort;
  int limit;
  gboolean shows_all;
  const BlFlags *flags;
} Order;

static char *describe_tables(void) {
  GString *text = g_string_new("Tables:\n");
  for (const BlReport *const *report = bl_all_reports(); *report; report++)
    g_string_append_printf(text, "  %-15s%s\n", (*report)->name, (*report)->description);
  g_string_append(text, "\nExamples:\n"
                        "  beamline report findings run.beamline --fail-on warning\n"
                        "  beamline report request-time run.beamline --request 'GET /prices/:id' --tail\n"
                        "  beamline report critical-path run.beamline --process inventory --call 1\n"
                        "  beamline report processes run.beamline --from 1.5s --to 2s --sort gc --limit 10\n"
                        "  beamline report waits run.trc --process counter --csv\n"
                        "  beamline report functions fprof.trace --on-scheduler\n");
  return g_string_free(text, FALSE);
}

static bool write_findings(const Order *order, BlReader *reader, BlReportQuery query, const char *output,
                           GError **error) {
  g_autoptr(BlFindings) findings = bl_findings_find(reader, query.actor_list, query.range);
  query.findings = findings;
  if (!bl_report_write(order->report, reader, &query, order->format, output, error))
    return false;
  for (guint i = 0; order->format != BL_TABLE_TEXT && order->report->tell && i < findings->lacks->len; i++)
    bl_command_complain("note: ", findings->lacks->pdata[i]);
  int64_t failing = 0;
  for (guint i = 0; i < findings->list->len; i++)
    failing += bl_findings_get(findings, i)->severity >= order->fails_on;
  return failing == 0 ||
         bl_fail(error, BL_ERROR_GATE, "%s has %s of severity %s or above.",
                 bl_reader_get_recording(reader)->title,
                 bl_format_plural(failing, "finding", "findings").text, bl_severity_names[order->fails_on]);
}

static bool write_path(const Order *order, BlReader *reader, BlReportQuery query, const char *output,
                       GError **error) {
  guint chosen = query.actors ? query.actors->len : 0;
  if (chosen > 1)
    return bl_fail(error, BL_ERROR_USAGE,
                   "A path starts from one process, and --process names %u; give a pid.", chosen);
  g_autoptr(BlPath) path =
      bl_path_find(reader, query.actor_list,
                   (BlPathQuery){query.range, chosen ? g_array_index(query.actors, uint32_t, 0) : 0,
                                 (uint32_t)order->call});
  query.path = path;
  if (path->obstacle && bl_reader_is_ok(reader))
    return bl_fail(error, BL_ERROR_INPUT, "%s has no critical path. %s",
                   bl_reader_get_recording(reader)->title, path->obstacle);
  return bl_report_write(order->report, reader, &query, order->format, output, error);
}

static bool write_report(const Order *order, BlOptions *options, GError **error) {
  const BlReport *report = order->report;
  g_autoptr(BlWorkspace) workspace = bl_command_load(options, options->words + 1, NULL, error);
  if (!workspace)
    return false;
  g_autoptr(BlReader) reader = bl_workspace_borrow(workspace, NULL);
  g_autoptr(BlActorList) actor_list =
      report->needs_actor_list || options->processes ? bl_actor_list_load(reader) : NULL;
  g_autoptr(BlIdSet) chosen = NULL;
  const BlRecording *recording = bl_workspace_get_recording(workspace);
  BlProfileOptions profile;
  if (!bl_command_resolve(options, reader, actor_list, &chosen, error) ||
      !bl_command_choose_profile(options, recording, report->need, &profile, error))
    return false;
  g_autofree char *lack =
      recording->profiles->len == 0 ? bl_profile_dup_obstacle(recording, 0, report->need) : NULL;
  if (lack)
    bl_command_complain("warning: ", lack);
  if (chosen && ((!report->needs_actor_list && !report->need) || report->input == BL_REPORT_ON_FINDINGS))
    bl_command_complain("warning: ", "This table is about whole nodes, so --process does not change it.");
  g_autoptr(GArray) actors = chosen ? bl_id_set_dup_array(chosen) : NULL;
  g_autoptr(GArray) bookmarks =
      report->input == BL_REPORT_ON_BOOKMARKS ? bl_bookmarks_read(workspace, error) : NULL;
  if (report->input == BL_REPORT_ON_BOOKMARKS && !bookmarks)
    return false;
  BlReportQuery query = {options->range,
                         actor_list,
                         actors,
                         profile,
                         .bookmarks = bookmarks,
                         .flags = order->flags,
                         .order = order->sort,
                         .most_rows = MAX(order->limit, 0),
                         .hides_vm = !order->shows_all};
  /* A gate must not pass because its range missed the recording. */
  if (report->input == BL_REPORT_ON_FINDINGS)
    return (!options->from || bl_command_choose_range(options, recording, &(BlSpan){0}, error)) &&
           write_findings(order, reader, query, bl_options_output(options), error);
  if (report->input == BL_REPORT_ON_PATH)
    return write_path(order, reader, query, bl_options_output(options), error);
  return bl_report_write(report, reader, &query, order->format, bl_options_output(options), error);
}

static bool check_order(Order *order, const BlOptions *options, const char *fail_on, GError **error) {
  if (fail_on && order->report->input != BL_REPORT_ON_FINDINGS)
    return bl_fail(error, BL_ERROR_USAGE, "--fail-on goes with the table findings.");
  while (order->fails_on < BL_N_SEVERITIES &&
         (!fail_on || g_ascii_strcasecmp(fail_on, bl_severity_names[order->fails_on]) != 0))
    order->fails_on++;
  if (fail_on && order->fails_on == BL_N_SEVERITIES)
    return bl_fail(error, BL_ERROR_USAGE, "--fail-on takes info, warning or critical.");
  if (order->limit < 1 && order->limit != NO_LIMIT)
    return bl_fail(error, BL_ERROR_USAGE, "--limit must be 1 or more.");
  if (order->call && (order->report->input != BL_REPORT_ON_PATH || !options->processes))
    return bl_fail(error, BL_ERROR_USAGE,
                   "--call goes with a critical path, and with --process for who was called.");
  return (order->call >= 0 && order->call <= LAST_CALL) ||
         bl_fail(error, BL_ERROR_USAGE, "--call must be from 1 to %d.", LAST_CALL);
}

bool bl_command_report(char **arguments, GError **error) {
  g_autoptr(BlFlags) flags = bl_flags_new();
  for (const BlReport *const *report = bl_all_reports(); *report; report++)
    bl_flags_declare(flags, (*report)->name, (*report)->flags);
  Order order = {.limit = NO_LIMIT, .flags = flags};
  g_autofree char *sort = NULL;
  g_autofree char *fail_on = NULL;
  const GOptionEntry own[] = {
      {"sort", 0, 0, G_OPTION_ARG_STRING, &sort,
       "Sort by this key or heading, largest first; KEY:asc reverses that", "KEY"},
      {"limit", 0, 0, G_OPTION_ARG_INT, &order.limit, "Print only the first N rows", "N"},
      {"all", 0, 0, G_OPTION_ARG_NONE, &order.shows_all,
       "Keep the VM’s own processes in text, as JSON and CSV do", NULL},
      {"fail-on", 0, 0, G_OPTION_ARG_STRING, &fail_on,
       "findings: exit 3 if one is info, warning or critical, or worse", "SEVERITY"},
      {"call", 0, 0, G_OPTION_ARG_INT, &order.call,
       "critical-path: that of the Nth slowest call to --process", "N"},
      {0},
  };
  g_autofree char *details = describe_tables();
  const BlSyntax syntax = {.usage = "TABLE INPUT...",
                           .summary = "Prints a table of figures.",
                           .details = details,
                           .output = "Write to FILE, not to standard output",
                           .takes_range = true,
                           .takes_profile = true,
                           .own_options = own,
                           .more_options = bl_flags_get_entries(flags),
                           .prints_table = true};
  g_auto(BlOptions) options = {0};
  if (!bl_options_parse(&options, &syntax, arguments, error) ||
      !bl_options_choose_format(&options, &order.format, error))
    return false;
  if (!options.words[0])
    return bl_fail(error, BL_ERROR_USAGE, "Name a table, such as findings, summary or processes.");
  order.sort = sort;
  order.report = bl_report_named(options.words[0]);
  if (!order.report)
    return bl_fail(error, BL_ERROR_USAGE, "There is no table “%s”.", options.words[0]);
  return bl_flags_check(flags, error) && check_order(&order, &options, fail_on, error) &&
         write_report(&order, &options, error);
}
