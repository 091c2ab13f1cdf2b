/* What the window shows of a real service. */
#include "core/features/code/views/views.h"
#include "core/features/messages/views/views.h"
#include "core/features/processes/views/views.h"
#include "core/views/diagram.h"
#include "core/views/lanes/lane-scene.h"
#include "tests/support/support.h"

static TestRecording open_sample(void) {
  return test_recording(bl_workspace_open(test_source("data/samples/slow-route.beamline"), NULL));
}

/* The size is that of a page in a window of 1280 x 720. */
static void test_graphs_open_whole_and_readable(void) {
  const BlView *const views[] = {&bl_tree_view, &bl_messages_view, &bl_callgraph_view};
  g_auto(TestRecording) test = open_sample();
  g_autoptr(BlRangeFigures) figures = bl_range_figures_new(test.reader, test.actor_list, BL_SPAN_ALL);
  for (size_t i = 0; i < G_N_ELEMENTS(views); i++) {
    BlViewRequest request = {{850, 460, .range = bl_recording_axis(test.recording)},
                             .columns_per_unit = 1,
                             .figures = figures,
                             .profile.index = 1};
    g_autoptr(BlScene) scene = views[i]->build(test.reader, &request);
    BlCamera camera = bl_scene_camera(scene, &request.viewport);
    g_assert_cmpfloat(12.5 * camera.zoom, >=, 12);
    g_assert_cmpfloat(camera.x, >=, 0);
    g_assert_cmpfloat(camera.y, >=, scene->pinned_height);
    g_assert_cmpfloat(camera.x + camera.zoom * scene->width, <=, 850);
    g_assert_cmpfloat(camera.y + camera.zoom * scene->height, <=, 460);
    g_assert_cmpuint(((BlDiagram *)scene)->graph->nodes->len, >=, 5);
    request.shows_all_boxes = true;
    g_autoptr(BlScene) more = views[i]->build(test.reader, &request);
    g_assert_cmpuint(((BlDiagram *)more)->graph->nodes->len, >=,
                     ((BlDiagram *)scene)->graph->nodes->len + (views[i] == &bl_callgraph_view));
  }
}

static const char *find_heading_above(const BlLaneOrder *order, const char *name) {
  const char *heading = NULL;
  for (guint i = 0; i < order->processes.lanes->len; i++) {
    const BlLane *lane = &g_array_index(order->processes.lanes, BlLane, i);
    heading = lane->heading ? lane->heading : heading;
    if (g_strcmp0(order->actor_list->actors[lane->actor].name, name) == 0)
      return heading;
  }
  return NULL;
}

static void test_lanes_are_grouped_with_the_vm_folded_away(void) {
  static const char *const headings[] = {"shop@localhost", "Under storefront_sup · shop@localhost",
                                         "Application storefront · shop@localhost"};
  g_auto(TestRecording) test = open_sample();
  g_autoptr(BlRangeFigures) figures = bl_range_figures_new(test.reader, test.actor_list, BL_SPAN_ALL);
  for (BlGroupKind kind = 0; kind <= BL_GROUP_BY_APPLICATION; kind++) {
    g_autoptr(BlLaneOrder) order = bl_lane_order_new(
        test.recording, figures, &(BlLaneOptions){{BL_SORT_BUSY, true}, kind, .folds_crowds = true});
    const GArray *lanes = order->processes.lanes;
    g_assert_cmpstr(find_heading_above(order, "price_cache"), ==, headings[kind]);
    g_assert_null(find_heading_above(order, "code_server"));
    g_assert_null(g_array_index(lanes, BlLane, lanes->len - 1).fold->entry);
    g_assert_cmpuint(order->processes.actors, ==, test.recording->processes);
  }
}

static void test_a_blocked_span_says_whom_it_waits_for(void) {
  g_auto(TestRecording) test = open_sample();
  g_autoptr(BlFindings) findings = bl_findings_find(test.reader, test.actor_list, BL_SPAN_ALL);
  int64_t from_ns = bl_findings_get(findings, 0)->span.from_ns;
  BlViewRequest request = {{1600, 900, .range = {from_ns, from_ns + 50 * BL_MILLISECOND_NS}},
                           .columns_per_unit = 1};
  g_autoptr(BlScene) scene = bl_timeline_view.build(test.reader, &request);
  const GArray *rows = bl_lane_scene_cast(scene)->scrolling;
  int found = 0;
  for (guint i = 0; i < rows->len; i++) {
    const GArray *marks = g_array_index(rows, BlSceneRow, i).marks;
    for (guint mark = 0; marks && mark < marks->len; mark++)
      found += g_strcmp0(g_array_index(marks, BlMark, mark).text, "waiting for price_cache") == 0;
  }
  g_assert_cmpint(found, >, 0);
}

int main(int argc, char **argv) {
  test_init(&argc, &argv);
  g_test_add_func("/samples/graphs", test_graphs_open_whole_and_readable);
  g_test_add_func("/samples/lanes", test_lanes_are_grouped_with_the_vm_folded_away);
  g_test_add_func("/samples/blocked", test_a_blocked_span_says_whom_it_waits_for);
  return g_test_run();
}
