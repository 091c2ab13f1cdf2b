/* The flight recorder, and the aspects that are summed on the node. */
#include "tests/support/recording.h"

#include "core/features/cluster/ring.h"
#include "core/record/options/plan.h"

#define SECOND INT64_C(1000000000)
#define AWAIT_AGENT "is_list(statistics(scheduler_wall_time))"
#define STUCK "register(stuck, spawn(timer, sleep, [infinity]))"

static int64_t duration_ns(void) {
  g_autoptr(JsonNode) summary = REPORT("summary", OUT);
  return test_figure(json_node_get_object(summary), "duration_ns");
}

static void test_a_long_history_loses_nothing(gconstpointer backend) {
  if (!test_prepare_vm("system"))
    return;
  assert_ends(RECORD("--last", "1min", "--backend", backend, "--", "erl", "-noshell", "-pa", ".", "-run",
                     "recorded", "main", "calls", "30", "200"),
              0, "saved");
  g_autoptr(JsonNode) processes = REPORT("processes", OUT);
  g_assert_cmpint(test_figure(test_row(processes, "name", "counter"), "received"), ==, 6000);
  g_autoptr(JsonNode) latency = REPORT("latency", OUT, "--process", "counter");
  g_assert_cmpint(test_figure(test_nth(latency, 0), "count"), ==, 6000);
}

static void test_the_old_goes_and_the_living_keep_their_names(gconstpointer backend) {
  if (!test_prepare_vm("system"))
    return;
  g_autoptr(TestNode) node = test_node_start("erl", "-name " A);
  g_autoptr(GSubprocess) recording =
      START("--node", A, "--last", "2s", "--backend", backend, "--budget", "off");
  await_tracing(node);
  test_node_ask(node,
                STUCK ", [stuck ! old || _ <- lists:seq(1, 9)], register(gone, spawn(timer, sleep, [50]))");
  test_node_ask(node, "timer:sleep(3000), [stuck ! new || _ <- lists:seq(1, 7)]");
  g_subprocess_send_signal(recording, SIGINT);
  g_autofree char *said = await_success(recording);
  g_assert_cmpstr(test_node_ask(node, "subject:dirt()"), ==, "[]");
  g_assert_cmpint(duration_ns(), >, 19 * SECOND / 10);
  g_assert_cmpint(duration_ns(), <, 28 * SECOND / 10);
  g_autoptr(JsonNode) processes = REPORT("processes", OUT);
  JsonObject *stuck = test_row(processes, "name", "stuck");
  g_assert_cmpstr(test_text(stuck, "entry"), ==, "timer:sleep/1");
  g_assert_cmpint(test_figure(stuck, "start_ns"), ==, BL_UNKNOWN);
  g_assert_cmpint(test_figure(test_row(processes, "name", "counter"), "received"), >, 0);
  g_autoptr(JsonNode) messages = REPORT("messages", OUT);
  g_assert_cmpint(test_figure(test_row(messages, "to_name", "stuck"), "count"), ==, 7);
  assert_ends(BEAMLINE("report", "processes", OUT, "--process", "gone"), 1, "gone");
}

static void test_the_size_is_kept_to(void) {
  if (!test_prepare_vm("system"))
    return;
  assert_ends(RECORD("--last", "1min", "--max-size", "500kB", "--", "erl", "-noshell", "-pa", ".", "-run",
                     "recorded", "main", "calls", "10", "20000"),
              0, "since no more fitted; --max-size raises");
  g_autoptr(JsonNode) processes = REPORT("processes", OUT);
  g_assert_nonnull(test_row(processes, "name", "kernel_sup"));
  g_assert_cmpint(test_figure(test_row(processes, "name", "counter"), "received"), >, 100);
  g_assert_cmpint(test_figure(test_row(processes, "name", "counter"), "received"), <, 20000);
}

static void test_a_trigger_saves(gconstpointer data) {
  const char *const *trial = data;
  if (!test_prepare_vm("system"))
    return;
  g_autoptr(TestNode) node = test_node_start("erl", "-name " A);
  g_autoptr(GSubprocess) recording =
      START("--node", A, "--last", "5s", "--mode", "counters", "--trigger", trial[0]);
  test_node_await(node, AWAIT_AGENT, "true");
  test_node_ask(node, "timer:sleep(1000)");
  g_assert_nonnull(g_subprocess_get_identifier(recording));
  test_node_ask(node, trial[1]);
  g_autofree char *said = await_success(recording);
  assert_contains(said, trial[2]);
  g_assert_cmpint(duration_ns(), >, SECOND);
}

static void test_sums_and_top(gconstpointer release) {
  const char *erl = test_prepare_vm(release);
  if (!erl || !test_prepare_vm("system"))
    return;
  g_autoptr(TestNode) a = test_node_start(erl, "-name " A);
  g_autoptr(TestNode) b = test_node_start("erl", "-name " B);
  test_node_ask(a, "net_kernel:connect_node('" B "'), global:sync(), " STUCK
                   ", [stuck ! N || N <- lists:seq(1, 77)]");
  g_autoptr(GSubprocess) recording =
      START("--node", A, "--mode", "counters", "--with", "top,traffic,migrations");
  await_tracing(a);
  test_node_ask(a, "[{nobody, '" B "'} ! <<0:8000>> || _ <- lists:seq(1, 500)], ok");
  test_node_ask(a, "[register(Name, spawn(recorded, spin, [erlang:monotonic_time(millisecond) + 60000])) || "
                   "Name <- [s1, s2, s3]]");
  test_node_ask(a, "timer:sleep(2500)");
  g_subprocess_send_signal(recording, SIGINT);
  g_autofree char *said = await_success(recording);
  g_assert_cmpstr(test_node_ask(a, "subject:dirt()"), ==, "[]");

  g_autoptr(JsonNode) top = REPORT("top", OUT);
  g_assert_cmpint(test_figure(test_row(top, "name", "stuck"), "mailbox"), ==, 77);
  g_assert_cmpstr(test_text(test_row(top, "name", "stuck"), "function"), ==, "timer:sleep/1");
  g_assert_cmpstr(test_text(test_nth(top, 0), "function"), ==, "recorded:fib/1");
  g_autoptr(JsonNode) traffic = REPORT("traffic", OUT);
  /* The VM's own signals, such as ticks, count too. */
  g_assert_cmpint(ABS(test_figure(test_row(traffic, "to", B), "count") - 505), <=, 5);
  g_assert_cmpint(test_figure(test_row(traffic, "to", B), "bytes") / 50000, ==, 10);
  g_auto(TestRecording) saved = test_recording(bl_workspace_open(test_scratch(OUT), NULL));
  g_autoptr(GArray) subjects = bl_ring_dup_subjects(saved.recording);
  BlRing *ring = bl_ring_new(saved.reader, g_array_index(subjects, uint32_t, 0),
                             bl_recording_axis(saved.recording), false);
  g_auto(BlFrame) frame = bl_transfer_sums_frame(ring->sums, BL_UNKNOWN);
  g_assert_cmpuint(ring->queues->len, ==, 2);
  g_assert_cmpint(frame.sum.count, >, 0);
  g_autoptr(JsonNode) moves = REPORT("migrations", OUT);
  g_assert_cmpint(test_sum(moves, "count"), >=, frame.sum.count);
  g_assert_cmpstr(test_text(test_nth(moves, 0), "node"), ==, A);
  g_assert_true(json_object_get_null_member(test_nth(moves, 0), "pid"));
  bl_ring_unref(ring);
}

/* A watch plans each connection anew. */
static void test_a_piped_cookie_serves_again(void) {
  int ends[2];
  g_assert_cmpint(pipe(ends), ==, 0);
  g_assert_cmpint(write(ends[1], "chocolate\n", 10), ==, 10);
  close(ends[1]);
  g_autofree char *path = g_strdup_printf("/dev/fd/%d", ends[0]);
  BlRecordOptions options = {.nodes = (char *[]){A, NULL}, .cookie_file = path};
  g_autoptr(BlRecordPlan) first = bl_record_plan_new(&options, NULL);
  g_autoptr(BlRecordPlan) second = bl_record_plan_new(&options, NULL);
  g_assert_nonnull(first);
  g_assert_nonnull(second);
  close(ends[0]);
}

static void test_wrong_options(void) {
  assert_ends(RECORD("--trigger", "mailbox>5", "--", "true"), 2, "--trigger needs --last");
  assert_ends(RECORD("--last", "5s", "--trigger", "mailbox", "--", "true"), 2, "write mailbox>1000");
  assert_ends(RECORD("--last", "5s", "--trigger", "mailbox>1,000", "--", "true"), 2, "“1,000”");
  assert_ends(RECORD("--last", "10ms", "--", "true"), 2, "from 1s to 24h");
  assert_ends(RECORD("--last", "5s", "--mode", "count", "--", "true"), 2, "A history cannot go with");
  assert_ends(RECORD("--last", "5s", "--filter", "kind!=exit", "--", "true"), 2, "A history needs");
  assert_ends(BEAMLINE("live"), 2, "Name the running nodes");
  test_write("cookie", "x", 1);
  assert_ends(BEAMLINE("live", "--node", A, "--cookie-file", "cookie", "-o", "nowhere"), 1, "nowhere");
}

int main(int argc, char **argv) {
  static const char *const mailbox[] = {"Mailbox > 1k", STUCK ", [stuck ! N || N <- lists:seq(1, 1500)], ok",
                                        "“Mailbox of stuck <0."};
  static const char *const queue[] = {
      "memory>100GB, run_queue>20",
      "[spawn(recorded, spin, [erlang:monotonic_time(millisecond) + 3000]) || _ <- lists:seq(1, 40)], ok",
      "“Run queues” reached"};
  static const char *const memory[] = {"memory>200MB", "persistent_term:put(hoard, <<0:2000000000>>)",
                                       "over the limit of 200"};
  test_init(&argc, &argv);
  g_test_add_data_func("/history/whole/nif", "nif", test_a_long_history_loses_nothing);
  g_test_add_data_func("/history/whole/bifs", "bifs", test_a_long_history_loses_nothing);
  g_test_add_data_func("/history/last/nif", "nif", test_the_old_goes_and_the_living_keep_their_names);
  g_test_add_data_func("/history/last/bifs", "bifs", test_the_old_goes_and_the_living_keep_their_names);
  g_test_add_func("/history/size", test_the_size_is_kept_to);
  g_test_add_data_func("/history/trigger/mailbox", mailbox, test_a_trigger_saves);
  g_test_add_data_func("/history/trigger/run-queue", queue, test_a_trigger_saves);
  g_test_add_data_func("/history/trigger/memory", memory, test_a_trigger_saves);
  g_test_add_data_func("/history/sums/system", "system", test_sums_and_top);
  g_test_add_data_func("/history/sums/29", "29", test_sums_and_top);
  g_test_add_func("/history/piped-cookie", test_a_piped_cookie_serves_again);
  g_test_add_func("/history/wrong-options", test_wrong_options);
  return g_test_run();
}
