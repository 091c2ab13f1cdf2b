/* The pages whose work grows with the recording: how soon each shows something true, and how soon all. */
#include "core/features/scheduling/concurrency.h"
#include "tests/bench/window.h"

enum { FIRST_MS = 500, ALL_MS = 3000 };

static void print_times(const char *page, double first_ms, double all_ms) {
  printf("  %-9s first %5.0f ms  target %d  %-6s  all %5.0f ms  target %d  %s\n", page, first_ms, FIRST_MS,
         judge(first_ms <= FIRST_MS), all_ms, ALL_MS, judge(all_ms <= ALL_MS));
}

static void measure_view(BlReader *reader, const BlView *view, BlViewRequest request) {
  double start_ms = now_ms();
  g_autoptr(BlScene) quick = request.previous = view->build(reader, &request);
  double first_ms = now_ms() - start_ms;
  request.is_quick = false;
  g_autoptr(BlScene) thorough = view->build(reader, &request);
  print_times(view->title, first_ms, now_ms() - start_ms);
}

void measure_pages(const char *path) {
  g_autoptr(BlWorkspace) workspace = open_workspace(path);
  g_autoptr(BlReader) reader = bl_workspace_borrow(workspace, NULL);
  const BlRecording *recording = bl_workspace_get_recording(workspace);
  BlViewRequest request = request_for(bl_recording_axis(recording));
  g_autoptr(BlActorList) actor_list = bl_actor_list_load(reader);
  g_autoptr(BlRangeFigures) figures = bl_range_figures_new(reader, actor_list, BL_SPAN_ALL);
  g_autoptr(BlLaneOrder) order = request.order = bl_lane_order_new(recording, figures, &(BlLaneOptions){0});
  g_autoptr(BlIdSet) all = request.viewport.selection = bl_id_set_new();
  for (uint32_t id = 1; id < actor_list->limit; id++)
    bl_id_set_put(all, id, true);
  measure_view(reader, &bl_compare_view, request);
  g_autoptr(BlIdSet) series = bl_id_set_new();
  bl_id_set_put(series, 1, true);
  g_autoptr(GBytes) options = request.options = bl_counters_options_pack((BlCountersOptions){series, false});
  measure_view(reader, &bl_counters_view, request);
  double start_ms = now_ms();
  bl_concurrency_measure(reader, request.viewport.range);
  double first_ms = now_ms() - start_ms;
  bl_findings_unref(bl_findings_find(reader, actor_list, BL_SPAN_ALL));
  print_times("Findings", first_ms, now_ms() - start_ms);
  g_assert_true(bl_reader_is_ok(reader));
}
