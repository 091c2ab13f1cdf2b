/* The state tracker's rules at the edges of what was recorded. */
#include "core/features/scheduling/concurrency.h"
#include "core/features/scheduling/streams.h"
#include "tests/support/terms.h"

#define MARKERS "{profile_start,@0} {profile_stop,@100} "
#define NONE (-1)

/* In microseconds. */
static void assert_times(const BlActor *actor, int running, int runnable, int active, int waiting) {
  const int expected[] = {running, runnable, active, waiting};
  for (int figure = BL_FIGURE_RUNNING_NS; figure <= BL_FIGURE_WAITING_NS; figure++)
    g_assert_cmpint(actor->figures.of[figure], ==,
                    expected[figure] == NONE ? BL_UNKNOWN : US(expected[figure]));
}

static void test_runs_cut_by_the_recording(void) {
  g_auto(TestRecording) test =
      test_import_text(MARKERS "{trace_ts,<1>,link,<2>,@10} {trace_ts,<1>,out,0,@15} "
                               "{trace_ts,<1>,in,0,@50} {trace_ts,<1>,link,<3>,@57}");
  assert_times(test_actor(&test, "<0.1.0>"), 12, NONE, 12, 88);
  g_assert_cmpint(test.recording->processes, ==, 1);
}

static void test_profile_cut_by_the_recording(void) {
  g_auto(TestRecording) test = test_import_text(
      MARKERS "{trace_ts,<1>,in,0,@10} {trace_ts,<1>,out,0,@15} {profile,<1>,inactive,0,@20} "
              "{profile,<1>,active,0,@90} "
              "{profile,<2>,inactive,0,@30} {profile,<2>,active,0,@40} {profile,<2>,inactive,0,@45}");
  assert_times(test_actor(&test, "<0.1.0>"), 5, 15, 20, 80);
  assert_times(test_actor(&test, "<0.2.0>"), NONE, NONE, 5, 95);
}

static void test_birth_and_exit(void) {
  g_auto(TestRecording) test = test_import_text(
      MARKERS
      "{profile,<2>,inactive,0,@70} {trace_ts,<2>,spawned,<1>,{m,f,[]},@12} "
      "{trace_ts,<1>,spawn,<2>,{m,f,[]},@10} "
      "{trace_ts,<2>,in,0,@20} {trace_ts,<2>,gc_major_start,[],@25} {trace_ts,<2>,exit,{killed,\"x\"},@30} "
      "{trace_ts,<2>,in_exiting,0,@40} {trace_ts,<2>,out_exited,0,@60} "
      "{trace_ts,<1>,spawn,<3>,{m,g,[]},@80}");
  const BlActor *child = test_actor(&test, "<0.2.0>");
  assert_times(child, 10, 10, 20, 0);
  g_assert_cmpint(child->start_ns, ==, US(10));
  g_assert_cmpint(child->figures.of[BL_FIGURE_GC_NS], ==, US(5));
  g_assert_cmpstr(child->exit_reason, ==, "{killed,_}");
  assert_times(test_actor(&test, "<0.3.0>"), NONE, NONE, NONE, NONE);
}

static void test_migrations_pass_over_dirty_schedulers(void) {
  g_auto(TestRecording) test = test_import_text(
      "{trace_ts,<1>,in,0,1,@0} {trace_ts,<1>,out,0,1,@1} {trace_ts,<1>,in,0,0,@2} {trace_ts,<1>,out,0,0,@6} "
      "{trace_ts,<1>,in,0,2,@7} {trace_ts,<1>,out,0,2,@7} {trace_ts,<1>,in_exiting,0,3,@8} "
      "{trace_ts,<1>,exit,a,3,@9}");
  g_assert_cmpint(test_actor(&test, "<0.1.0>")->figures.of[BL_FIGURE_MIGRATIONS], ==, 1);
  g_assert_cmpint(bl_scheduler_use(test.reader, 0, BL_DIRTY_SCHEDULER, BL_SPAN_ALL).running_ns, ==, US(4));
  g_assert_cmpint(bl_scheduler_use(test.reader, 0, 1, BL_SPAN_ALL).running_ns, ==, US(1));
}

static void test_scheduler_that_first_sleeps_was_awake(void) {
  g_auto(TestRecording) test =
      test_import_text(MARKERS "{profile,scheduler,1,inactive,0,@30} {profile,scheduler,2,active,1,@80}");
  g_assert_cmpint(bl_scheduler_use(test.reader, 0, 1, BL_SPAN_ALL).active_ns, ==, US(30));
  g_assert_cmpint(bl_scheduler_use(test.reader, 0, 2, BL_SPAN_ALL).active_ns, ==, US(20));
  g_assert_cmpfloat(bl_concurrency_measure(test.reader, BL_SPAN_ALL).mean[BL_LOAD_SCHEDULERS], ==, 0.5);
}

static void test_runnable_is_inferred_from_each_kind_of_destination(void) {
  const char *const destinations[] = {"<2>", "server", "{server,nonode@nohost}", "&9"};
  for (size_t i = 0; i < G_N_ELEMENTS(destinations); i++) {
    g_autofree char *text =
        g_strdup_printf(MARKERS "{trace_ts,<1>,send,hi,%s,@10} {trace_ts,<2>,in,0,@17} "
                                "{trace_ts,<2>,'receive',hi,@18} {trace_ts,<2>,out,0,@20}",
                        destinations[i]);
    g_auto(TestRecording) test = test_import_text(text);
    const BlActor *receiver = test_actor(&test, "<0.2.0>");
    assert_times(receiver, 3, 7, 10, 90);
    g_assert_true(receiver->is_runnable_inferred);
    g_assert_cmpstr(receiver->name, ==, strstr(destinations[i], "server") ? "server" : NULL);
  }
}

static void test_message_taken_in_the_same_run_wakes_nobody(void) {
  g_auto(TestRecording) test = test_import_text(
      MARKERS "{trace_ts,<2>,in,0,@10} {trace_ts,<1>,send,a,<2>,@11} {trace_ts,<2>,'receive',a,@12} "
              "{trace_ts,<2>,out,0,@13} "
              "{trace_ts,<2>,in,0,@50} {trace_ts,<1>,send,b,<2>,@51} {trace_ts,<2>,out,0,@52} "
              "{trace_ts,<2>,in,0,@60} {trace_ts,<2>,'receive',b,@61} {trace_ts,<2>,out,0,@62}");
  assert_times(test_actor(&test, "<0.2.0>"), 7, 8, 15, 85);
}

/* A signal wakes <1> just after a message has put <2> in the queue of their scheduler, which had been idle.
 */
static void test_queue_that_was_long_empty(void) {
  g_auto(TestRecording) test = test_import_text(
      "{trace_ts,<2>,in,0,2,@0} {trace_ts,<2>,out,0,2,@5} {trace_ts,<1>,in,0,2,@6} "
      "{trace_ts,<1>,out,0,2,@10} "
      "{trace_ts,<3>,in,0,2,@11} {trace_ts,<3>,out,0,2,@15} "
      "{trace_ts,<4>,in,0,1,@299990} {trace_ts,<4>,send,hi,<2>,1,@300000} {trace_ts,<4>,out,0,1,@300005} "
      "{trace_ts,<1>,in,0,1,@300010} {trace_ts,<1>,out,0,1,@300015} "
      "{trace_ts,<2>,in,0,1,@300020} {trace_ts,<2>,'receive',hi,1,@300021} {trace_ts,<2>,out,0,1,@300025}");
  g_assert_cmpint(test_actor(&test, "<0.1.0>")->figures.of[BL_FIGURE_RUNNABLE_NS], <=, US(20));
}

static void test_names_and_labels(void) {
  g_auto(TestRecording) test = test_import_text(
      "{trace_ts,<1>,unregister,old,@1} {trace_ts,<2>,register,a,@2} {trace_ts,<2>,unregister,a,@3} "
      "{trace_ts,<2>,register,b,@4} "
      "{trace_ts,<2>,unregister,b,@5} {trace_ts,<3>,call,{proc_lib,set_label,[{worker,7}]},@6}");
  g_assert_cmpstr(test_actor(&test, "<0.1.0>")->name, ==, "old");
  g_assert_cmpstr(test_actor(&test, "<0.2.0>")->name, ==, "b");
  g_assert_cmpstr(bl_actor_title(test_actor(&test, "<0.3.0>")), ==, "{worker,7}");
}

static void test_port_owners(void) {
  g_auto(TestRecording) old = test_recording(test_import(test_fixture("percept2_all_otp18.dat.xz"), NULL));
  g_assert_cmpstr(test_actor(&old, "#Port<0.640>")->entry, ==, "cat");
  g_assert_cmpstr(test_actor(&old, "#Port<0.640>")->parent_pid, ==, "<0.2.0>");
  g_auto(TestRecording) sockets = test_recording(test_import(test_fixture("ports_otp25.trc.xz"), NULL));
  g_assert_cmpstr(test_actor(&sockets, "#Port<0.15>")->parent_pid, ==, "<0.87.0>");
}

static void test_records_off_the_axis_are_counted(void) {
  g_auto(TestRecording) test = test_import_text("{trace_ts,<1>,send,a,<2>,@10} {trace,<1>,send,a,<2>} "
                                                "{trace_ts,<1>,send,a,<2>,-7} {trace_ts,<1>,send,a,<2>,@30}");
  g_assert_cmpint(test_actor(&test, "<0.1.0>")->figures.of[BL_FIGURE_SENT], ==, 4);
  g_assert_cmpint(test.recording->duration_ns, ==, US(20));
  g_assert_nonnull(test_warning(test.recording, "no_timestamps"));
  g_assert_nonnull(test_warning(test.recording, "mixed_clocks"));
}

int main(int argc, char **argv) {
  test_init(&argc, &argv);
  g_test_add_func("/states/runs-cut-by-the-recording", test_runs_cut_by_the_recording);
  g_test_add_func("/states/profile-cut-by-the-recording", test_profile_cut_by_the_recording);
  g_test_add_func("/states/birth-and-exit", test_birth_and_exit);
  g_test_add_func("/states/migrations-pass-over-dirty-schedulers",
                  test_migrations_pass_over_dirty_schedulers);
  g_test_add_func("/states/scheduler-that-first-sleeps-was-awake",
                  test_scheduler_that_first_sleeps_was_awake);
  g_test_add_func("/states/runnable-is-inferred", test_runnable_is_inferred_from_each_kind_of_destination);
  g_test_add_func("/states/message-taken-in-the-same-run", test_message_taken_in_the_same_run_wakes_nobody);
  g_test_add_func("/states/names-and-labels", test_names_and_labels);
  g_test_add_func("/states/port-owners", test_port_owners);
  g_test_add_func("/states/records-off-the-axis-are-counted", test_records_off_the_axis_are_counted);
  g_test_add_func("/states/long-empty-queue", test_queue_that_was_long_empty);
  return g_test_run();
}
