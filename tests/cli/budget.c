/* A busy node is traced in bursts, which are honest, and a quiet one throughout. */
#include "core/features/budget/bursts.h"
#include "core/features/cluster/transfer-sums.h"
#include "tests/support/recording.h"

static double read_summary(const char *key) {
  g_autoptr(JsonNode) summary = REPORT("summary", OUT);
  g_assert_false(json_object_get_null_member(json_node_get_object(summary), key));
  return json_object_get_double_member(json_node_get_object(summary), key);
}

static TestNode *start_busy_node(const char *release) {
  const char *erl = test_prepare_vm(release);
  TestNode *node = erl ? test_node_start(erl, "-name " A) : NULL;
  if (node)
    test_node_ask(node, "subject:flood()");
  return node;
}

static void assert_bursts(void) {
  g_assert_cmpfloat(read_summary("traced_share"), >, 0);
  g_assert_cmpfloat(read_summary("traced_share"), <, 0.7);
  g_assert_cmpfloat(read_summary("recorder_cost"), >, 0.01);
  g_assert_cmpfloat(query_number("SELECT count(*) FROM messages m JOIN pauses p ON p.events "
                                 "AND m.time_ns > p.from_ns + 2e8 AND m.time_ns < p.to_ns - 2e8"),
                    ==, 0);
}

static void assert_replay_is_unseen(BlSpan pause) {
  g_auto(TestRecording) test = test_recording(bl_workspace_open(test_scratch(OUT), NULL));
  g_autoptr(BlTransferSums) sums = bl_transfer_sums_new(pause, 0, BL_UNKNOWN);
  bl_transfer_sums_add_traffic(sums, test.reader);
  g_auto(BlFrame) whole = bl_transfer_sums_frame(sums, BL_UNKNOWN);
  g_assert_cmpint(whole.paused_ns, ==, bl_span_length(pause));
  g_auto(BlFrame) last = bl_transfer_sums_frame(sums, pause.to_ns);
  g_assert_cmpint(last.paused_ns, ==, bl_span_length(last.window));
}

/* As a watch chooses them for its findings. */
static void assert_newest_events_precede(BlSpan pause) {
  g_auto(TestRecording) test = test_recording(bl_workspace_open(test_scratch(OUT), NULL));
  BlSpan latest = bl_bursts_find_latest(test.reader, (BlSpan){0, pause.to_ns}, 0.1);
  int64_t burst_ns = (int64_t)query_number("SELECT min(from_ns) FROM pauses WHERE events");
  g_assert_cmpint(latest.to_ns, ==, pause.to_ns);
  g_assert_cmpfloat_with_epsilon((double)latest.from_ns, 0.9 * (double)burst_ns, 1e6);
}

static void test_busy_node(gconstpointer release) {
  g_autoptr(TestNode) node = start_busy_node(release);
  if (!node)
    return;
  g_autoptr(GSubprocess) recorder = START("--node", A);
  test_node_await(node, "subject:is_traced()", "true");
  test_node_await(node, "subject:is_traced()", "false");
  test_node_ask(node, "register(latecomer, spawn(timer, sleep, [infinity])), exit(whereis(customer), kill)");
  test_node_await(node, "subject:times_traced(500) > 0", "true");
  test_node_await(node, "subject:is_traced()", "false");
  test_node_await(node, "subject:accounted_share(500) < 0.3", "true");
  g_subprocess_send_signal(recorder, SIGINT);
  g_free(await_success(recorder));
  await_clean(node);
  assert_bursts();

  g_autoptr(JsonNode) processes = REPORT("processes", OUT);
  g_assert_cmpint(test_figure(test_row(processes, "name", "latecomer"), "end_ns"), ==, BL_UNKNOWN);
  g_assert_cmpint(test_figure(test_row(processes, "name", "customer"), "end_ns"), >, 0);
  g_autoptr(JsonNode) whole = REPORT("summary", OUT);
  g_assert_cmpfloat(json_object_get_double_member(json_node_get_object(whole), "mean_active"), >, 3);

  g_autofree char *from = g_strdup_printf("%.0fns", query_number("SELECT min(from_ns) + 1e8 FROM pauses"));
  g_autofree char *to = g_strdup_printf("%.0fns", query_number("SELECT min(to_ns) - 1e8 FROM pauses"));
  g_autoptr(JsonNode) functions = REPORT("functions", OUT, "--from", from, "--to", to);
  g_assert_nonnull(test_row(functions, "name", "gen:do_call/4"));
  g_autoptr(JsonNode) paused = REPORT("summary", OUT, "--from", from, "--to", to);
  g_assert_true(json_object_get_null_member(json_node_get_object(paused), "mean_active"));
  g_autoptr(JsonNode) between = REPORT("counters", OUT, "--from", from, "--to", to);
  g_autoptr(JsonNode) counters = REPORT("counters", OUT);
  for (const char *const *name =
           (const char *[]){"Run queue 1 (derived)", "Scheduler 1 utilisation", "Processes running", NULL};
       *name; name++)
    g_assert_true(json_object_get_null_member(test_row(between, "name", *name), "mean"));
  g_assert_cmpfloat_with_epsilon(
      json_object_get_double_member(test_row(counters, "name", "Processes runnable"), "mean"),
      read_summary("mean_runnable"), 1e-3);
  g_assert_cmpfloat(json_object_get_double_member(test_row(between, "name", "Microstate: emulator"), "mean"),
                    >, 30);
  g_autoptr(JsonNode) steps = REPORT("path-steps", OUT, "--sort", "from_ns:asc", "--limit", "1");
  g_assert_cmpint(test_figure(test_nth(steps, 0), "from_ns"), >=, g_ascii_strtoll(to, NULL, 10));
  BlSpan pause = {g_ascii_strtoll(from, NULL, 10), g_ascii_strtoll(to, NULL, 10)};
  assert_replay_is_unseen(pause);
  assert_newest_events_precede(pause);
}

static void test_other_ways(gconstpointer option) {
  g_autoptr(TestNode) node = start_busy_node("system");
  if (!node)
    return;
  assert_ends(RECORD("--node", A, "--duration", "2s", option), 0, "saved");
  await_clean(node);
  assert_bursts();
}

static void test_leak_between_bursts(void) {
  const char *erl = test_prepare_module("system", "defects");
  if (!erl)
    return;
  test_compile(erl, "memory_defects");
  g_autoptr(TestNode) node = test_node_start(erl, "-name " A);
  test_node_ask(node, "subject:flood(), defects:start(memory_defects, orphans, sick)");
  assert_ends(RECORD("--node", A, "--duration", "10s"), 0, "saved");
  assert_bursts();
  assert_contains(find_finding(OUT, "process_leak"), "Processes of memory_defects:");
}

/* Each node starts and pauses on its own. A message is sent after the one that it answers, so a delay that
 * reaches back beyond that is of a pair that is out of step. So is one of no time. */
static void test_equal_messages_between_nodes(void) {
  const char *erl = test_prepare_vm("system");
  if (!erl)
    return;
  g_autoptr(TestNode) a = test_node_start(erl, "-name " A);
  g_autoptr(TestNode) b = test_node_start(erl, "-name " B);
  test_node_ask(a, "subject:play('" B "')");
  assert_ends(RECORD("--node", A, "--node", B, "--duration", g_test_slow() ? "12s" : "2s"), 0, "saved");
  /* Their later bursts begin together. */
  g_assert_cmpfloat(
      query_number("SELECT count(*) FROM pauses a JOIN pauses b ON a.node < b.node AND "
                   "a.to_ns < 11.5e9 AND abs(a.to_ns - b.to_ns) BETWEEN 3e8 AND 4e9 AND b.to_ns < 11.5e9"),
      ==, 0);
  const char *pairs =
      "FROM (SELECT *, time_ns - lag(time_ns) OVER (PARTITION BY process ORDER BY time_ns) AS "
      "since_ns FROM messages WHERE label IN ('pong', '{ping,_}')) WHERE delay_ns IS NOT NULL";
  g_autofree char *all = g_strconcat("SELECT count(*) ", pairs, NULL);
  g_autofree char *wrong = g_strconcat(all, " AND (delay_ns = 0 OR delay_ns > since_ns)", NULL);
  g_assert_cmpfloat(query_number(all), >, 100);
  g_assert_cmpfloat(query_number(wrong), <, query_number(all) / 100);
}

/* The callers' node is in bursts, and the server's may be. */
static void test_server_on_another_node(gconstpointer is_busy) {
  const char *erl = test_prepare_module("system", "defects");
  if (!erl || !test_has_two_free_cores())
    return;
  g_autoptr(TestNode) a = test_node_start(erl, "-name " A);
  g_autoptr(TestNode) b = test_node_start(erl, "-name " B);
  test_node_ask(b, "exit(whereis(customer), kill), subject:serve_slowly()");
  if (is_busy)
    test_node_ask(b, "[spawn(defects, chatter, []) || _ <- lists:seq(1, 6)]");
  test_node_ask(a, "[spawn(defects, chatter, []) || _ <- lists:seq(1, 6)], subject:call_afar('" B "')");
  assert_ends(RECORD("--node", A, "--node", B, "--duration", "3s", "--budget=2"), 0, "saved");
  g_assert_cmpfloat(query_number("SELECT count(DISTINCT node) FROM pauses"), >=, is_busy ? 2 : 1);
  g_autoptr(JsonNode) findings = REPORT("findings", OUT);
  g_autofree char *kinds = dup_serious_kinds(findings);
  g_assert_cmpstr(kinds, ==, "serial_bottleneck");
  g_assert_cmpstr(test_text(test_nth(findings, 0), "subject"), ==, "inventory");
  g_assert_cmpint(test_figure(test_nth(findings, 0), "cost_ns"), >, 2 * BL_SECOND_NS);
  assert_contains(test_text(test_nth(findings, 0), "message"), " burst");
  g_autoptr(JsonNode) health = REPORT("health", OUT);
  g_assert_cmpfloat(json_object_get_double_member(test_row(health, "resource", "Processes"), "saturation"), >,
                    8);
  g_auto(TestRun) memory = BEAMLINE("report", "memory", OUT);
  assert_contains(memory.out, "  " B "  ");
}

static void test_whole_recordings(void) {
  const char *erl = test_prepare_vm("system");
  if (!erl)
    return;
  g_autoptr(TestNode) node = test_node_start(erl, "-name " A);
  test_node_ask(node, "exit(whereis(customer), kill)");
  assert_ends(RECORD("--node", A, "--duration", "1s"), 0, "The recorder took ");
  g_assert_cmpfloat(read_summary("traced_share"), ==, 1);
  test_node_ask(node, "subject:flood()");
  assert_ends(RECORD("--node", A, "--duration", "500ms", "--budget", "off"), 0, "saved");
  g_assert_cmpfloat(read_summary("traced_share"), ==, 1);
  g_assert_cmpfloat(read_summary("recorder_cost"), >, 0.1);
}

static void test_commands(void) {
  const char *erl = test_prepare_vm("system");
  if (!erl)
    return;
  g_auto(TestRun) whole = record_call(erl, "", "recorded main calls 4 40000");
  g_assert_cmpfloat(read_summary("traced_share"), ==, 1);
  g_assert_cmpfloat(
      query_number("SELECT count(*) FROM messages WHERE label = 'call add/1' AND direction = 'send'"), ==,
      160000);
  g_auto(TestRun) cut = record_call(erl, "--budget 2", "recorded main calls 4 200000");
  g_assert_cmpfloat(read_summary("traced_share"), <, 0.7);
  /* The first burst is a short one, since the command may end soon. */
  g_assert_cmpfloat(query_number("SELECT count(*) FROM messages WHERE label = 'call add/1' AND time_ns < "
                                 "(SELECT min(from_ns) FROM pauses)"),
                    <, 20000);
  for (const char *const *bad = (const char *[]){"0", "101", "-3", "much", "nan", NULL}; *bad; bad++)
    assert_ends(RECORD("--budget", *bad, "--", erl), 2, "--budget");
}

int main(int argc, char **argv) {
  test_init(&argc, &argv);
  add_on_releases("/budget/busy-node", (const char *[]){"system", "29", NULL}, test_busy_node);
  g_test_add_data_func("/budget/bifs", "--backend=bifs", test_other_ways);
  g_test_add_data_func("/budget/calls", "--calls=*", test_other_ways);
  if (g_test_slow())
    g_test_add_func("/budget/leak-between-bursts", test_leak_between_bursts);
  g_test_add_func("/budget/equal-messages", test_equal_messages_between_nodes);
  g_test_add_data_func("/budget/server-on-a-quiet-node", NULL, test_server_on_another_node);
  g_test_add_data_func("/budget/server-on-a-busy-node", "busy", test_server_on_another_node);
  g_test_add_func("/budget/whole-recordings", test_whole_recordings);
  g_test_add_func("/budget/commands", test_commands);
  return g_test_run();
}
