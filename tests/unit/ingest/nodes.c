/* Which files make one node. */
#include "tests/support/terms.h"

static void test_parts_of_one_run_are_one_node(void) {
  g_auto(TestRecording) test =
      test_recording(test_import(test_write_trace("later", "{trace_ts,<1>,out,0,@9}"),
                                 test_write_trace("earlier", "{trace_ts,<1>,in,0,@2}"),
                                 test_write_trace("profile", "{profile,scheduler,3,active,1,@0}"), NULL));
  g_assert_cmpuint(test.recording->nodes->len, ==, 1);
  g_assert_cmpint(test.recording->schedulers, ==, 3);
  g_assert_cmpint(test_actor(&test, "<0.1.0>")->figures.of[BL_FIGURE_RUNNING_NS], ==, US(7));
}

static void test_two_runs_stay_apart(void) {
  g_auto(TestRecording) test = test_recording(
      test_import(test_write_trace("run1.trc", "{trace_ts,<1>,in,0,@0} {trace_ts,<1>,exit,a,@5}"),
                  test_write_trace("run2.trc", "{trace_ts,<1>,in,0,@50} {trace_ts,<1>,exit,a,@57}"), NULL));
  g_assert_cmpuint(test.recording->nodes->len, ==, 2);
  g_assert_cmpuint(test.recording->warnings->len, ==, 0);
  g_assert_cmpint(test.actor_list->actors[2].figures.of[BL_FIGURE_RUNNING_NS], ==, US(7));
  g_assert_cmpint(test.actor_list->actors[2].end_ns, ==, US(57));
}

static void test_numbered_nodes_are_no_wrap_set(void) {
  g_auto(TestRecording) test = test_recording(
      test_import(test_write_trace("node1.trc", "{trace_ts,<1:a@h>,spawn,<5:b@h>,{m,f,[]},@0}"),
                  test_write_trace("node2.trc", "{trace_ts,<5:b@h>,spawned,<1:a@h>,{m,f,[]},@4} "
                                                "{trace_ts,<6:b@h>,spawned,<9:c@h>,{m,f,[]},@5}"),
                  NULL));
  g_assert_cmpuint(test.recording->nodes->len, ==, 2);
  g_assert_cmpuint(test.recording->warnings->len, ==, 0);
  g_assert_cmpint(test_actor(&test, "<0.5.0>")->start_ns, ==, US(4));
  g_assert_cmpuint(test_actor(&test, "<0.5.0>")->parent, ==, test_actor(&test, "<0.1.0>")->id);
  g_assert_cmpstr(test_actor(&test, "<0.6.0>")->parent_node, ==, "c@h");
}

static void test_wrap_set_without_clock_is_read_oldest_first(void) {
  g_auto(TestRecording) test = test_recording(
      test_import(test_write_trace("w0.trc", "{trace,<1>,register,last}"), test_write_trace("w1.trc", ""),
                  test_write_trace("w3.trc", "{trace,<1>,register,first}"), NULL));
  g_assert_cmpstr(test_actor(&test, "<0.1.0>")->name, ==, "last");
  assert_contains(test_warning(test.recording, "wrapped"), "w3.trc");
}

static void test_unlike_clocks_share_time_zero(void) {
  g_auto(TestRecording) test = test_recording(test_import(
      test_write_trace("a", "{trace_ts,<1:a@h>,in,0,@10} {trace_ts,<1:a@h>,exit,a,@20}"),
      test_write_trace(
          "b", "{trace_ts,<2:b@h>,in,0,-576460752303423488} {trace_ts,<2:b@h>,exit,a,-576460752303420488}"),
      NULL));
  g_assert_cmpint(test.recording->duration_ns, ==, US(10));
  g_assert_cmpint(test_actor(&test, "<0.2.0>")->end_ns, ==, US(3));
  assert_contains(test_warning(test.recording, "mixed_clocks"), "b@h");
}

int main(int argc, char **argv) {
  test_init(&argc, &argv);
  g_test_add_func("/nodes/parts-of-one-run-are-one-node", test_parts_of_one_run_are_one_node);
  g_test_add_func("/nodes/two-runs-stay-apart", test_two_runs_stay_apart);
  g_test_add_func("/nodes/numbered-nodes-are-no-wrap-set", test_numbered_nodes_are_no_wrap_set);
  g_test_add_func("/nodes/wrap-set-without-clock", test_wrap_set_without_clock_is_read_oldest_first);
  g_test_add_func("/nodes/unlike-clocks-share-time-zero", test_unlike_clocks_share_time_zero);
  return g_test_run();
}
