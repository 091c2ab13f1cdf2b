#include "core/features/code/pruning.h"
#include "core/features/code/views/flame-scene.h"
#include "core/features/code/views/views.h"
#include "core/features/processes/views/views.h"
#include "core/views/lanes/lane-scene.h"
#include "tests/support/terms.h"

static TestRecording import_stacks(const char *folded) {
  return test_recording(test_import(test_write("stacks.txt", folded, strlen(folded)), NULL));
}

static const char stacks[] =
    "main;walk;visit;walk;hash 30\nmain;walk 10\nmain;load;hash 59\nmain;load;log 1\n";
static const BlViewport viewport = {.width = 1024, .height = 400, .range = {0, 1}};

static BlScene *build_flame(const TestRecording *test, BlCodeOptions options, char *search) {
  g_autoptr(GBytes) packed = bl_code_options_pack(options);
  return bl_flame_view.build(
      test->reader,
      &(BlViewRequest){.viewport = viewport, .columns_per_unit = 1, .search = search, .options = packed});
}

/* "depth name width%" for each box that is not faded. */
static void assert_boxes(const BlScene *base, const char *expected) {
  const BlFlameScene *scene = bl_flame_scene_cast(base);
  const BlFlameTree *flame = scene->basis->tree;
  g_autoptr(GString) text = g_string_new(NULL);
  for (guint i = 0; i < scene->boxes->len; i++) {
    const BlFlameBox *box = &g_array_index(scene->boxes, BlFlameBox, i);
    if (box->look != BL_FRAME_FADED && box->node)
      g_string_append_printf(text, "%s%u %s %.0f", text->len ? ", " : "", flame->tree->nodes[box->node].depth,
                             bl_flame_function(flame, box->node)->name, 100 * box->width);
  }
  g_assert_cmpstr(text->str, ==, expected);
}

static void test_flame_folds_and_inverts(void) {
  g_auto(TestRecording) test = import_stacks(stacks);
  g_autoptr(BlScene) folded = build_flame(&test, (BlCodeOptions){0}, NULL);
  g_autoptr(BlScene) whole = build_flame(&test, (BlCodeOptions){.shape.keeps_recursion = true}, NULL);
  g_autoptr(BlScene) inverted = build_flame(&test, (BlCodeOptions){.shape.is_inverted = true}, NULL);
  assert_boxes(folded, "1 main 100, 2 load 60, 2 walk 40, 3 hash 59, 3 log 1, 3 hash 30");
  assert_boxes(whole,
               "1 main 100, 2 load 60, 2 walk 40, 3 hash 59, 3 log 1, 3 visit 30, 4 walk 30, 5 hash 30");
  assert_boxes(inverted, "1 hash 89, 1 walk 10, 1 log 1, 2 load 59, 2 walk 30, 2 main 10, 2 load 1, 3 main "
                         "59, 3 main 30, 3 main 1");
}

static void test_flame_zooms_and_searches(void) {
  g_auto(TestRecording) test = import_stacks(stacks);
  g_autoptr(BlScene) scene = build_flame(&test, (BlCodeOptions){0}, NULL);
  double y = scene->pinned_height + 2.5 * scene->row_height;
  BlHit walk = scene->class->hit(scene, &viewport, 900, y);
  g_autofree char *tooltip = scene->class->describe(scene, test.reader, &viewport, 900, y);
  g_assert_cmpstr(tooltip, ==, "walk\nTotal 40 samples (40% of all)\nOwn 10 samples (10%)");
  g_autoptr(BlScene) zoomed =
      build_flame(&test, (BlCodeOptions){.zoom_function = walk.id, .zoom_path = walk.position}, NULL);
  assert_boxes(zoomed, "2 walk 100, 3 hash 75");
  g_autoptr(BlScene) searched = build_flame(&test, (BlCodeOptions){0}, "LO");
  assert_boxes(searched, "2 load 60, 3 log 1");
  assert_contains(bl_flame_scene_cast(searched)->notes->pdata[0], "matched 60%");
}

static void assert_pruned(const BlCallGraph *graph, double threshold, const char *focus,
                          const char *expected) {
  g_auto(BlPrunedGraph) pruned = bl_call_graph_prune(
      graph, threshold, focus ? bl_code_find_function(graph->code, focus) : 0, BL_MOST_PRUNED);
  g_autoptr(GString) text = g_string_new(NULL);
  for (guint i = 0; i < pruned.calls->len; i++)
    g_string_append_printf(text, "%s%s>%s", i ? " " : "",
                           graph->code->functions[bl_call_figures_at(pruned.calls, i)->caller].name,
                           graph->code->functions[bl_call_figures_at(pruned.calls, i)->function].name);
  g_assert_cmpstr(text->str, ==, expected);
}

static void test_callgraph_prunes_and_focuses(void) {
  g_auto(TestRecording) test = import_stacks(stacks);
  g_autoptr(BlCallGraph) graph = bl_call_graph_find(test.reader, &(BlProfileQuery){.range = BL_SPAN_ALL});
  assert_pruned(graph, 0.5, NULL, "main>load load>hash");
  assert_pruned(graph, 0.02, NULL, "main>load load>hash main>walk walk>hash walk>visit visit>walk");
  assert_pruned(graph, 0.01, "log", "main>load load>log");
  assert_pruned(graph, 0.01, "walk", "main>walk walk>hash walk>visit visit>walk");
}

static void test_a_lane_opens_into_its_stack(void) {
  g_auto(TestRecording) test =
      test_import_text("{trace_ts,<10>,call,{m,f,0},undefined,@0} {trace_ts,<10>,call,{m,g,0},{m,f,0},@100} "
                       "{trace_ts,<10>,call,{m,g,0},{m,f,0},@300} {trace_ts,<10>,return_to,{m,f,0},@400} "
                       "{trace_ts,<10>,exit,normal,@1000}");
  BlViewport view = {.width = 1336, .height = 700, .range = {0, US(1000)}};
  g_autoptr(BlRangeFigures) figures = bl_range_figures_new(test.reader, test.actor_list, BL_SPAN_ALL);
  g_autoptr(BlLaneOrder) order = bl_lane_order_new(test.recording, figures, &(BlLaneOptions){0});
  bl_lane_order_open_stacks(order, test.reader,
                            &(BlProfileQuery){.range = view.range, .processes = order->listed_processes});
  g_assert_cmpuint(order->processes.lanes->len, ==, 3);
  g_autoptr(BlScene) scene = bl_timeline_view.build(
      test.reader, &(BlViewRequest){.viewport = view, .columns_per_unit = 1, .order = order});
  const GArray *rows = bl_lane_scene_cast(scene)->scrolling;
  const BlSceneRow *inner = &g_array_index(rows, BlSceneRow, rows->len - 1);
  g_assert_cmpuint(inner->bars->len, ==, 2);
  g_assert_cmpint(g_array_index(inner->bars, BlChartBar, 1).span.from_ns, ==, US(300));
  BlTimeAxis axis = scene->class->get_axis(scene, &view);
  g_autofree char *tooltip = scene->class->describe(scene, test.reader, &view, bl_time_axis_x(&axis, US(200)),
                                                    scene->pinned_height + inner->top + 5);
  g_assert_cmpstr(tooltip, ==, "m:g/0\n200 µs\n100 µs to 300 µs");
}

int main(int argc, char **argv) {
  test_init(&argc, &argv);
  g_test_add_func("/code/flame-folds-and-inverts", test_flame_folds_and_inverts);
  g_test_add_func("/code/flame-zooms-and-searches", test_flame_zooms_and_searches);
  g_test_add_func("/code/callgraph-prunes-and-focuses", test_callgraph_prunes_and_focuses);
  g_test_add_func("/code/a-lane-opens-into-its-stack", test_a_lane_opens_into_its_stack);
  return g_test_run();
}
