#include "tests/support/looks.h"

#include "core/export/convert.h"
#include "core/export/picture.h"
#include "core/export/report.h"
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

bool test_look_at_view(BlWorkspace *workspace, BlReader *reader, gconstpointer what, const char *folder) {
  const BlView *view = what;
  g_autoptr(BlActorList) actor_list = bl_actor_list_load(reader);
  g_autoptr(BlIdSet) chosen = bl_id_set_new();
  for (uint32_t id = 1; view->needs_selection && id < MIN(actor_list->limit, 5); id++)
    bl_id_set_put(chosen, id, true);
  g_autoptr(BlRangeFigures) figures = bl_range_figures_new(reader, actor_list, BL_SPAN_ALL);
  BlViewRequest request = {.viewport = {.width = 600,
                                        .height = 400,
                                        .range = bl_recording_axis(bl_reader_get_recording(reader)),
                                        .selection = chosen},
                           .columns_per_unit = 1,
                           .figures = figures};
  g_autoptr(GByteArray) picture =
      bl_picture_render(reader, &(BlPicture){view, &request, &bl_light_theme, BL_PICTURE_PNG, true}, NULL);
  return picture != NULL;
}
