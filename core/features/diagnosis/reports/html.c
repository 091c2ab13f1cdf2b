#include "core/features/diagnosis/reports/html.h"

#include "core/base/warnings.h"
#include "core/export/output.h"
#include "core/export/picture.h"
#include "core/export/report.h"
#include "core/features/budget/bursts.h"
#include "core/features/cluster/views/views.h"
#include "core/features/code/views/views.h"
#include "core/features/counters/views/views.h"
#include "core/features/diagnosis/views/views.h"
#include "core/features/memory/views/views.h"
#include "core/features/messages/views/views.h"
#include "core/features/processes/views/views.h"
#include "core/features/registry.h"
#include "core/features/requests/views/views.h"
#include "core/features/what-if/findings/gains.h"
#include "core/model/origin.h"
#include "core/store/catalog/bookmarks.h"
#include "resources/schema-resource.h"

enum { PICTURE_WIDTH = 1200, PICTURE_HEIGHT = 760, PICTURE_SCALE = 2, ROWS_SHOWN = 12 };

typedef struct {
  FILE *stream;
  BlReader *reader;
  BlReportQuery query;
  BlViewRequest request;
} Page;

/* Every text that goes into the page passes through here, or through a table's cell. */
G_GNUC_PRINTF(2, 3) static void put(const Page *page, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  g_autofree char *markup = g_markup_vprintf_escaped(format, arguments);
  va_end(arguments);
  fprintf(page->stream, "%s\n", markup);
}

static void put_head(const Page *page) {
  const BlRecording *recording = bl_reader_get_recording(page->reader);
  g_autoptr(GBytes) style =
      g_resource_lookup_data(bl_schema_get_resource(), "/org/beamline/Beamline/report.css", 0, NULL);
  g_autofree char *facts = bl_recording_describe(recording);
  put(page,
      "<!DOCTYPE html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n"
      "<meta name=\"viewport\" content=\"width=device-width\">\n"
      "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; img-src data:; style-src "
      "'unsafe-inline'\">\n"
      "<title>%s – Beamline</title>",
      recording->title);
  fprintf(page->stream, "<style>\n%s</style>\n", (const char *)g_bytes_get_data(style, NULL));
  put(page, "<h1>%s</h1>\n<p class=\"dim\">%s</p>", recording->title, facts);
  g_autofree char *origin = bl_recording_describe_origin(recording);
  g_autofree char *budget = bl_budget_describe(page->reader, page->request.viewport.range);
  if (origin || budget)
    put(page, "<p class=\"dim\">%s %s</p>", origin ? origin : "", budget ? budget : "");
  if (!bl_span_equal(page->request.viewport.range, bl_recording_axis(recording)))
    put(page, "<p>This report covers %s to %s.</p>",
        bl_format_exact(page->request.viewport.range.from_ns).text,
        bl_format_exact(page->request.viewport.range.to_ns).text);
  put(page, "<p class=\"verdict\">%s</p>", bl_findings_verdict(page->query.findings));
  for (guint i = 0; i < page->query.findings->remarks->len; i++)
    put(page, "<p>%s</p>", (const char *)page->query.findings->remarks->pdata[i]);
  for (guint i = 0; i < recording->warnings->len; i++)
    put(page, "<p>Warning: %s</p>", ((const BlWarning *)recording->warnings->pdata[i])->message);
}

static void put_table(const Page *page, const char *name, int64_t most_rows) {
  const BlReport *report = bl_report_named(name);
  const BlRecording *recording = bl_reader_get_recording(page->reader);
  g_autofree BlColumn *columns = bl_report_dup_columns(report, recording, bl_recording_profile(recording, 0));
  g_autoptr(BlTable) table = bl_table_new(page->stream, BL_TABLE_HTML, columns, report->is_single);
  bl_table_limit(table, most_rows);
  report->fill(table, page->reader, &page->query);
  bl_table_finish(table);
}

static void put_findings(const Page *page) {
  const BlFindings *findings = page->query.findings;
  g_autoptr(GPtrArray) gains = bl_gains_predict(page->reader, findings);
  put(page, "<h2>Findings</h2>");
  put_table(page, "health", BL_RESOURCES);
  if (findings->health.parallelism)
    put(page, "<p>%s</p>", findings->health.parallelism);
  for (guint i = 0; i < findings->list->len; i++) {
    const BlFinding *finding = bl_findings_get(findings, i);
    g_autofree char *extent = bl_findings_dup_extent(findings, finding);
    const char *severity = bl_severity_names[finding->severity];
    put(page,
        "<section class=\"finding %s\">\n<h3>%u. %s · %s</h3>\n<p>%s</p>\n<p class=\"dim\">%s</p>\n<ul>",
        severity, i + 1, finding->detector->title, severity, finding->message, extent);
    for (guint line = 0; line < finding->evidence->len; line++)
      put(page, "<li>%s</li>", (const char *)finding->evidence->pdata[line]);
    put(page, "</ul>\n<p><b>Try:</b> %s</p>", finding->advice);
    if (gains->pdata[i])
      put(page, "<p><b>Gain:</b> %s</p>", (const char *)gains->pdata[i]);
    put(page, "</section>");
  }
  for (guint i = 0; i < findings->lacks->len; i++)
    put(page, "<p class=\"dim\">%s</p>", (const char *)findings->lacks->pdata[i]);
}

static void put_path(const Page *page) {
  const BlPath *path = page->query.path;
  g_autofree char *summary = bl_path_describe(path);
  put(page, "<h2>Critical path</h2>\n<p>%s</p>\n<p>", summary);
  for (int part = 0; part < BL_N_CRITICAL_PARTS; part++)
    put(page, "%s%s %s", part ? "· " : "", bl_path_part_titles[part],
        bl_format_share(path->whole.of[part], path->whole.total_ns).text);
  put(page, "</p>");
  put_table(page, "critical-path", ROWS_SHOWN);
}

/* Those that show a finding, or else the first. */
static BlIdSet *choose_series(const BlFindings *findings) {
  BlIdSet *series = bl_id_set_new();
  for (guint i = 0; i < findings->list->len; i++)
    if (bl_findings_get(findings, i)->series)
      bl_id_set_put(series, bl_findings_get(findings, i)->series, true);
  if (!bl_id_set_next(series, 0))
    bl_id_set_put(series, 1, true);
  return series;
}

static bool put_picture(const Page *page, const BlView *view, GError **error) {
  BlViewRequest request = page->request;
  g_autoptr(BlIdSet) series = choose_series(page->query.findings);
  G_GNUC_UNUSED g_autoptr(GBytes) options = request.options =
      view == &bl_counters_view ? bl_counters_options_pack((BlCountersOptions){.series = series}) : NULL;
  BlPicture picture = {view, &request, &bl_light_theme, BL_PICTURE_PNG, true};
  g_autoptr(GByteArray) bytes = bl_picture_render(page->reader, &picture, error);
  if (!bytes)
    return false;
  g_autofree char *encoded = g_base64_encode(bytes->data, bytes->len);
  put(page, "<h2>%s</h2>\n<img alt=\"%s\" src=\"data:image/png;base64,%s\">", view->title, view->title,
      encoded);
  return true;
}

static bool put_body(const Page *page, GError **error) {
  const BlRecording *recording = bl_reader_get_recording(page->reader);
  g_autofree char *lack_of_stacks = bl_profile_dup_obstacle(recording, 0, BL_NEEDS_STACKS);
  const struct {
    const BlView *view;
    bool is_wanted;
  } pictures[] = {
      {&bl_requests_view, recording->contents & BL_HAS_SPANS},
      {&bl_waterfall_view, recording->contents & BL_HAS_SPANS},
      {&bl_timeline_view, bl_recording_is_timed(recording) && recording->processes > 0},
      {&bl_messages_view, recording->contents & BL_HAS_SENDS},
      {&bl_flame_view, !lack_of_stacks},
      {&bl_memory_view, !bl_memory_view.explain_lack(recording)},
      {&bl_nodes_view, !bl_nodes_view.explain_lack(recording)},
      {&bl_counters_view, recording->series->len > 0},
  };
  put_head(page);
  if (!bl_overview_view.explain_lack(recording) && !put_picture(page, &bl_overview_view, error))
    return false;
  put_findings(page);
  if (recording->contents & BL_HAS_SPANS) {
    put(page, "<h2>Routes</h2>");
    put_table(page, "requests", ROWS_SHOWN);
  }
  if (page->query.bookmarks->len > 0) {
    put(page, "<h2>Bookmarks</h2>");
    put_table(page, "bookmarks", BL_MOST_BOOKMARKS);
  }
  for (size_t i = 0; i < G_N_ELEMENTS(pictures); i++)
    if (pictures[i].is_wanted && !put_picture(page, pictures[i].view, error))
      return false;
  if (!page->query.path->obstacle)
    put_path(page);
  if (recording->profiles->len > 0) {
    put(page, "<h2>Functions</h2>");
    put_table(page, "functions", ROWS_SHOWN);
  }
  put(page, "<h2>Summary</h2>");
  put_table(page, "summary", 1);
  put(page, "<p class=\"dim\">Made by Beamline %s.</p>\n</html>", BL_VERSION);
  return bl_reader_check(page->reader, error);
}

bool bl_html_write(BlWorkspace *workspace, BlSpan range, const char *path, GError **error) {
  g_autoptr(GArray) bookmarks = bl_bookmarks_read(workspace, error);
  g_autoptr(BlOutput) output = bookmarks ? bl_output_open(path, error) : NULL;
  if (!output)
    return false;
  const BlRecording *recording = bl_workspace_get_recording(workspace);
  g_autoptr(BlReader) reader = bl_workspace_borrow(workspace, NULL);
  g_autoptr(BlActorList) actor_list = bl_actor_list_load(reader);
  g_autoptr(BlFindings) findings = bl_findings_find(reader, actor_list, range);
  g_autoptr(BlPath) critical = bl_path_find(reader, actor_list, (BlPathQuery){.range = range});
  g_autoptr(BlRangeFigures) figures = bl_range_figures_new(reader, actor_list, range);
  g_autoptr(BlLaneOrder) order = bl_lane_order_new(
      recording, figures, &(BlLaneOptions){.sort = {BL_SORT_BUSY, true}, .folds_crowds = true});
  Page page = {output->stream,
               reader,
               {.range = range,
                .actor_list = actor_list,
                .findings = findings,
                .path = critical,
                .bookmarks = bookmarks},
               {.viewport = {PICTURE_WIDTH, PICTURE_HEIGHT,
                             .range = bl_span_clip(range, bl_recording_axis(recording))},
                .columns_per_unit = PICTURE_SCALE,
                .order = order,
                .figures = figures,
                .notes = {findings, critical->obstacle ? NULL : critical, bookmarks, 0}}};
  return put_body(&page, error) && bl_output_commit(output, error);
}
