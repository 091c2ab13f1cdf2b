/* The rows of the table and the lanes of the timeline. */
#include "core/features/processes/lane-order.h"
#include "core/features/processes/outline.h"
#include "tests/support/terms.h"

static BlOutline *outline_of(TestRecording *test, BlSpan range, BlOutlineOptions options) {
  g_autoptr(BlRangeFigures) figures = bl_range_figures_new(test->reader, test->actor_list, range);
  return bl_outline_new(test->recording, figures, &options);
}

static void assert_rows(TestRecording *test, BlSpan range, BlOutlineOptions options, const char *expected) {
  g_autoptr(BlOutline) outline = outline_of(test, range, options);
  g_autoptr(GString) text = g_string_new(NULL);
  for (guint i = 0; i < outline->rows->len; i++) {
    const BlOutlineRow *row = bl_outline_row(outline, i);
    g_string_append_printf(text, "%.*s%s", (int)row->depth, "....",
                           bl_actor_title(&test->actor_list->actors[row->actor]));
    g_string_append_printf(text, row->fold ? "*%u " : " ", row->fold ? row->fold->count : 0);
  }
  g_assert_cmpstr(g_strchomp(text->str), ==, expected);
}

static void test_tree_folds_sorts_and_searches(void) {
  g_auto(TestRecording) test = test_import_text(
      "{trace_ts,<1>,register,top,@0} {trace_ts,<1>,spawn,<2>,{m,w,[]},@1} "
      "{trace_ts,<1>,spawn,<3>,{m,w,[]},@2} "
      "{trace_ts,<1>,spawn,<4>,{m,w,[]},@3} {trace_ts,<4>,register,named,@4} "
      "{trace_ts,<3>,spawn,<5>,{m,leaf,[]},@5} "
      "{trace_ts,<2>,send,a,<1>,@6} {trace_ts,<3>,send,a,<1>,@7} {trace_ts,<4>,send,a,<1>,@8} "
      "{trace_ts,<2>,exit,a,@9} {trace_ts,<3>,exit,a,@9} {trace_ts,<4>,exit,a,@9} {trace_ts,<5>,exit,a,@20}");
  BlOutlineOptions options = {.is_tree = true, .sort = {BL_SORT_SENT, true}};
  assert_rows(&test, BL_SPAN_ALL, options, "top .m:w/0*2 .named");
  options.sort.is_descending = false;
  assert_rows(&test, BL_SPAN_ALL, options, "top .named .m:w/0*2");
  assert_rows(&test, (BlSpan){US(10), US(20)}, options, "top .m:w/0 ..m:leaf/0");

  g_autoptr(BlIdSet) second = bl_id_set_new();
  bl_id_set_put(second, 2, true);
  options.opened_folds = second;
  assert_rows(&test, BL_SPAN_ALL, options, "top .named .m:w/0*2 ..m:w/0 ..m:w/0 ...m:leaf/0");
  g_autoptr(BlIdSet) first = bl_id_set_new();
  bl_id_set_put(first, 1, true);
  options.closed_branches = first;
  assert_rows(&test, BL_SPAN_ALL, options, "top");
  options.search = " LEAF ";
  assert_rows(&test, BL_SPAN_ALL, options, "m:leaf/0");
  assert_rows(&test, BL_SPAN_ALL, (BlOutlineOptions){.sort = {BL_SORT_NAME, true}},
              "top named m:w/0 m:w/0 m:leaf/0");
}

static void test_the_vm_is_folded_away(void) {
  g_auto(TestRecording) test = test_import_text(
      "{trace_ts,<1>,register,top,@0} {trace_ts,<1>,spawn,<2>,{application_master,init,[]},@1} "
      "{trace_ts,<1>,spawn,<3>,{application_master,init,[]},@2} {trace_ts,<3>,spawn,<4>,{m,leaf,[]},@3} "
      "{trace_ts,<2>,send,a,<1>,@4} {trace_ts,<3>,exit,a,@5} {trace_ts,<4>,exit,a,@6}");
  assert_rows(&test, BL_SPAN_ALL, (BlOutlineOptions){.is_tree = true, .sort = {BL_SORT_SENT, true}},
              "top m:leaf/0 application_master:init/0*2");
  assert_rows(&test, BL_SPAN_ALL, (BlOutlineOptions){.is_tree = true, .search = "master"},
              "application_master:init/0 application_master:init/0");
}

static void test_fold_sums_its_members(void) {
  g_auto(TestRecording) test = test_recording(test_import(test_fixture("bottleneck_otp25.trc.xz"), NULL));
  g_autoptr(BlOutline) outline = outline_of(&test, BL_SPAN_ALL, (BlOutlineOptions){.is_tree = true});
  g_assert_cmpuint(outline->folds->len, ==, 1);
  const BlOutlineFold *clients = outline->folds->pdata[0];
  g_assert_cmpuint(clients->count, ==, 20);
  g_assert_cmpint(clients->figures.of[BL_FIGURE_SENT], ==, 200);
  g_assert_cmpuint(outline->listed->len, ==, 23);
}

static TestRecording import_spawns(int count, bool as_chain) {
  g_autoptr(GString) text = g_string_new("{trace_ts,<1>,register,top,@0} ");
  for (int i = 2; i <= count; i++)
    g_string_append_printf(text, "{trace_ts,<%d>,spawn,<%d>,{m,w,[]},@%d} ", as_chain ? i - 1 : 1, i, i);
  return test_import_text(text->str);
}

static void test_long_chain_of_spawns(void) {
  g_auto(TestRecording) test = import_spawns(50000, true);
  g_autoptr(BlOutline) outline = outline_of(&test, BL_SPAN_ALL, (BlOutlineOptions){.is_tree = true});
  g_assert_cmpuint(bl_outline_row(outline, 49999)->depth, ==, 49999);
}

static void test_lanes_fold_a_crowd(void) {
  g_auto(TestRecording) test = import_spawns(101, false);
  g_autoptr(BlRangeFigures) figures = bl_range_figures_new(test.reader, test.actor_list, BL_SPAN_ALL);
  BlLaneOptions options = {.sort = {BL_SORT_START, false}, .folds_crowds = true};
  g_autoptr(BlLaneOrder) folded = bl_lane_order_new(test.recording, figures, &options);
  g_assert_cmpuint(folded->processes.lanes->len, ==, 5);
  const BlLaneFold *fold = g_array_index(folded->processes.lanes, BlLane, 4).fold;
  g_assert_cmpuint(fold->members->len, ==, 97);
  g_assert_cmpuint(bl_id_set_count(folded->listed_processes), ==, 101);

  g_autoptr(BlIdSet) opened = bl_id_set_new();
  bl_id_set_put(opened, fold->key, true);
  options.opened_folds = opened;
  g_autoptr(BlLaneOrder) unfolded = bl_lane_order_new(test.recording, figures, &options);
  g_assert_cmpuint(unfolded->processes.lanes->len, ==, 102);
  options.search = "TOP";
  g_autoptr(BlLaneOrder) found = bl_lane_order_new(test.recording, figures, &options);
  g_assert_cmpuint(found->processes.lanes->len, ==, 1);
}

int main(int argc, char **argv) {
  test_init(&argc, &argv);
  g_test_add_func("/listing/tree-folds-sorts-and-searches", test_tree_folds_sorts_and_searches);
  g_test_add_func("/listing/the-vm", test_the_vm_is_folded_away);
  g_test_add_func("/listing/fold-sums-its-members", test_fold_sums_its_members);
  g_test_add_func("/listing/long-chain-of-spawns", test_long_chain_of_spawns);
  g_test_add_func("/listing/lanes-fold-a-crowd", test_lanes_fold_a_crowd);
  return g_test_run();
}
