#include "tests/support/looks.h"

#include "core/export/convert.h"
#include "core/export/picture.h"
#include "core/export/report.h"
#include "core/features/processes/figures.h"
#include "core/features/scheduling/cause.h"
#include "core/features/scheduling/migrations.h"
#include "core/features/scheduling/waits.h"
#include "core/store/catalog/bookmarks.h"

bool test_look_at_report(BlWorkspace *workspace, BlReader *reader, gconstpointer what, const char *folder) {
  const BlReport *report = what;
  g_autofree char *output = g_build_filename(folder, "output", NULL);
  g_autoptr(BlActorList) actor_list = bl_actor_list_load(reader);
  g_autoptr(BlFindings) findings =
      report->input == BL_REPORT_ON_FINDINGS ? bl_findings_find(reader, actor_list, BL_SPAN_ALL) : NULL;
  g_autoptr(BlPath) critical = report->input == BL_REPORT_ON_PATH
                                   ? bl_path_find(reader, actor_list, (BlPathQuery){.range = BL_SPAN_ALL})
                                   : NULL;
  g_autoptr(GArray) bookmarks =
      report->input == BL_REPORT_ON_BOOKMARKS ? bl_bookmarks_read(workspace, NULL) : NULL;
  if (report->input == BL_REPORT_ON_BOOKMARKS && !bookmarks)
    return false;
  BlReportQuery query = {.range = BL_SPAN_ALL,
                         .actor_list = actor_list,
                         .findings = findings,
                         .path = critical,
                         .bookmarks = bookmarks};
  return bl_report_write(report, reader, &query, BL_TABLE_JSON, output, NULL);
}

bool test_look_at_format(BlWorkspace *workspace, BlReader *reader, gconstpointer what, const char *folder) {
  g_autofree char *output = g_build_filename(folder, "output", NULL);
  return bl_convert(what, reader, (BlConversion){.query.range = BL_SPAN_ALL}, output, NULL);
}

/* Reads what is under many points, as the pointer does. */
static void hover(BlReader *reader, const BlView *view, const BlViewRequest *request) {
  enum { COLUMNS = 5, ROW_PITCH = 20 };
  const BlViewport *viewport = &request->viewport;
  g_autoptr(BlScene) scene = view->build(reader, request);
  for (int y = 0; y < viewport->height && bl_reader_is_ok(reader) && scene->class->describe; y += ROW_PITCH)
    for (int column = 0; column < COLUMNS && bl_reader_is_ok(reader); column++)
      g_free(scene->class->describe(scene, reader, viewport, (column + 0.5) * viewport->width / COLUMNS, y));
}

bool test_look_at_view(BlWorkspace *workspace, BlReader *reader, gconstpointer what, const char *folder) {
  enum { ZOOM = 200 };
  const BlView *view = what;
  g_autoptr(BlActorList) actor_list = bl_actor_list_load(reader);
  g_autoptr(BlIdSet) chosen = bl_id_set_new();
  for (uint32_t id = 1; view->needs_selection && id < MIN(actor_list->limit, 5); id++)
    bl_id_set_put(chosen, id, true);
  g_autoptr(BlRangeFigures) figures = bl_range_figures_new(reader, actor_list, BL_SPAN_ALL);
  BlSpan axis = bl_recording_axis(bl_reader_get_recording(reader));
  BlViewRequest request = {.viewport = {.width = 600, .height = 400, .range = axis, .selection = chosen},
                           .columns_per_unit = 1,
                           .figures = figures};
  g_autoptr(GByteArray) picture =
      bl_picture_render(reader, &(BlPicture){view, &request, &bl_light_theme, BL_PICTURE_PNG, true}, NULL);
  if (!picture || view->is_diagram)
    return picture != NULL;
  request.viewport.range.from_ns += bl_span_length(axis) / 2;
  request.viewport.range.to_ns = request.viewport.range.from_ns + bl_span_length(axis) / ZOOM + 1;
  hover(reader, view, &request);
  return bl_reader_is_ok(reader);
}

bool test_look_at_processes(BlWorkspace *workspace, BlReader *reader, gconstpointer what,
                            const char *folder) {
  enum { MOST_PROCESSES = 3, MIGRATIONS = 10 };
  BlSpan axis = bl_recording_axis(bl_reader_get_recording(reader));
  BlSpan half = {axis.from_ns + bl_span_length(axis) / 2, axis.to_ns};
  g_autoptr(GArray) busiest = bl_reader_dup_busiest(reader);
  for (guint i = 0; i < MIN(busiest->len, MOST_PROCESSES); i++) {
    const BlActor *actor = bl_reader_get_actor(reader, g_array_index(busiest, uint32_t, i));
    if (!actor)
      continue;
    bl_actor_figures(reader, actor, half);
    bl_actor_blocked_ns(reader, actor, half);
    bl_cause_find(reader, actor, half, &(BlStoredCause){0});
    g_array_unref(bl_migrations_find(reader, actor, half, MIGRATIONS));
    g_array_unref(bl_waits_find(reader, actor, half));
  }
  return bl_reader_is_ok(reader);
}
