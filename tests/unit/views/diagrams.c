#include "core/features/messages/sequence.h"
#include "core/features/messages/views/views.h"
#include "core/features/processes/views/views.h"
#include "core/views/diagram.h"
#include "tests/support/terms.h"

/* Takes the options. */
static BlScene *build(const TestRecording *test, const BlView *view, GBytes *taken) {
  g_autoptr(GBytes) options = taken;
  BlSpan range = {0, test->recording->duration_ns + 1};
  g_autoptr(BlRangeFigures) figures = bl_range_figures_new(test->reader, test->actor_list, range);
  BlViewRequest request = {.viewport = {.width = 1200, .height = 600, .range = range},
                           .columns_per_unit = 1,
                           .figures = figures,
                           .options = options};
  return view->build(test->reader, &request);
}

static const BlGraph *graph_of(const BlScene *scene) {
  return ((const BlDiagram *)scene)->graph;
}

static bool has_note(const BlScene *scene, const char *part) {
  const GPtrArray *notes = ((const BlDiagram *)scene)->notes;
  for (guint i = 0; i < notes->len; i++)
    if (strstr(notes->pdata[i], part))
      return true;
  return false;
}

static const BlGraphNode *find_rest(const BlScene *scene) {
  for (guint i = 0; i < graph_of(scene)->nodes->len; i++)
    if (bl_graph_node(graph_of(scene), i)->is_rest)
      return bl_graph_node(graph_of(scene), i);
  return NULL;
}

static void assert_no_overlap(const BlGraph *graph) {
  for (guint i = 0; i < graph->nodes->len; i++) {
    for (guint k = 0; k < i; k++) {
      const BlGraphNode *a = bl_graph_node(graph, i);
      const BlGraphNode *b = bl_graph_node(graph, k);
      g_assert_true(2 * ABS(a->x - b->x) >= a->width + b->width ||
                    2 * ABS(a->y - b->y) >= a->height + b->height);
    }
  }
}

static void test_tree_folds_opens_and_says_what_it_left_out(void) {
  g_auto(TestRecording) test = test_recording(test_import(test_fixture("elixir_otp25.trc.xz"), NULL));
  g_autoptr(BlScene) folded = build(&test, &bl_tree_view, NULL);
  g_autoptr(BlIdSet) folds = bl_id_set_new();
  for (guint i = 0; i < graph_of(folded)->nodes->len; i++)
    if (bl_graph_node(graph_of(folded), i)->is_group)
      bl_id_set_put(folds, bl_graph_node(graph_of(folded), i)->toggle, true);
  g_assert_null(find_rest(folded));
  g_autoptr(BlScene) opened =
      build(&test, &bl_tree_view, bl_tree_options_pack((BlTreeOptions){.opened_folds = folds}));
  g_assert_cmpuint(graph_of(opened)->nodes->len, ==, graph_of(folded)->nodes->len + 30 + 1);
  g_assert_cmpstr(find_rest(opened)->detail, ==, "in the Table");
  g_assert_false(has_note(opened, "Graphviz"));
  assert_no_overlap(graph_of(opened));
}

static void test_tree_keeps_the_busiest_of_any_node(void) {
  g_autoptr(GString) idle = g_string_new(NULL);
  for (int i = 1; i <= 40; i++)
    g_string_append_printf(idle, "{trace_ts,<%d:a@h>,in,0,@%d} {trace_ts,<%d:a@h>,out,0,@%d} ", i, 2 * i, i,
                           2 * i + 1);
  g_auto(TestRecording) test = test_recording(test_import(
      test_write_trace("a.trc", idle->str),
      test_write_trace("b.trc", "{trace_ts,<99:b@h>,in,0,@10} {trace_ts,<99:b@h>,out,0,@70}"), NULL));
  g_autoptr(BlScene) scene = build(&test, &bl_tree_view, NULL);
  g_autofree char *rest = g_strdup_printf("%u more", 41 - (graph_of(scene)->nodes->len - 1));
  g_assert_cmpstr(find_rest(scene)->title, ==, rest);
  g_autoptr(BlScene) widened =
      build(&test, &bl_tree_view, bl_tree_options_pack((BlTreeOptions){.shows_all_roots = true}));
  g_assert_cmpstr(find_rest(widened)->title, ==, "11 more");
  g_assert_cmpstr(bl_graph_node(graph_of(scene), 0)->cluster, ==, "b@h");
}

static void test_graph_is_usable_when_layout_fails(void) {
  g_auto(TestRecording) test = test_recording(test_import(test_fixture("elixir_otp25.trc.xz"), NULL));
  g_autofree char *program = g_strdup(g_getenv("BEAMLINE_LAYOUT_PROGRAM"));
  g_setenv("BEAMLINE_LAYOUT_PROGRAM", "false", TRUE);
  g_autoptr(BlScene) scene = build(&test, &bl_messages_view, NULL);
  g_setenv("BEAMLINE_LAYOUT_PROGRAM", program, TRUE);
  g_assert_true(has_note(scene, "Graphviz"));
  g_assert_cmpuint(graph_of(scene)->nodes->len, ==, 8);
  assert_no_overlap(graph_of(scene));
}

static void test_seq_trace_gives_a_chart_for_each_label(gconstpointer fixture) {
  g_auto(TestRecording) test = test_recording(test_import(test_fixture(fixture), NULL));
  g_assert_cmpint(test.recording->charts, ==, 10);
  for (uint32_t id = 1; id <= 10; id++) {
    BlSequence *sequence =
        bl_sequence_of_chart(test.reader, bl_reader_get_chart(test.reader, id), (BlSpan){0, BL_TIME_MAX});
    g_assert_cmpuint(sequence->steps->len, ==, 4 + 1);
    g_assert_cmpuint(sequence->ends->len, ==, 4);
    bl_sequence_unref(sequence);
  }
}

static void test_trace_me_gives_arrows(void) {
  g_auto(TestRecording) test =
      test_import_text("{trace_ts,<1>,call,{et,trace_me,[50,cart,bank,pay,[]]},@1} "
                       "{trace_ts,<2>,call,{et,trace_me,[50,bank,cart,paid,[]]},@2}");
  BlSequence *sequence =
      bl_sequence_of_chart(test.reader, bl_reader_get_chart(test.reader, 1), (BlSpan){0, BL_TIME_MAX});
  g_assert_cmpuint(sequence->steps->len, ==, 2);
  BlStep step = g_array_index(sequence->steps, BlStep, 1);
  g_assert_cmpstr(bl_reader_get_label(test.reader, step.from), ==, "bank");
  g_assert_cmpstr(bl_reader_get_label(test.reader, step.to), ==, "cart");
  g_assert_cmpstr(bl_reader_get_label(test.reader, step.label), ==, "paid");
  bl_sequence_unref(sequence);
}

int main(int argc, char **argv) {
  test_init(&argc, &argv);
  g_test_add_func("/diagrams/tree-folds-opens-and-says-what-it-left-out",
                  test_tree_folds_opens_and_says_what_it_left_out);
  g_test_add_func("/diagrams/tree-keeps-the-busiest-of-any-node", test_tree_keeps_the_busiest_of_any_node);
  g_test_add_func("/diagrams/graph-is-usable-when-layout-fails", test_graph_is_usable_when_layout_fails);
  g_test_add_data_func("/diagrams/seq-trace/19", "seq_trace_otp19.trc.xz",
                       test_seq_trace_gives_a_chart_for_each_label);
  g_test_add_data_func("/diagrams/seq-trace/25", "seq_trace_otp25.trc.xz",
                       test_seq_trace_gives_a_chart_for_each_label);
  g_test_add_func("/diagrams/trace-me-gives-arrows", test_trace_me_gives_arrows);
  return g_test_run();
}
