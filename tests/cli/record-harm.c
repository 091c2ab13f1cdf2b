/* A recording leaves the node, and other tools on it, as they were. `./dev bench` has the stalls and the
 * memory. */
#include "tests/support/recording.h"

#include <signal.h>

static void test_native_records(void) {
  const char *erl = test_prepare_module("29", "hazards");
  for (const char *const *options = (const char *[]){"", "--exact-sizes", "--backend bifs", NULL};
       erl && *options; options++) {
    g_auto(TestRun) run = record_call(erl, *options, "hazards main native_records");
    g_assert_cmpfloat(query_number("SELECT count(*) FROM messages WHERE label = '{cart,_}' AND peer"), ==, 2);
    g_assert_cmpfloat(query_number("SELECT count(*) FROM processes WHERE entry = 'hazards:take/1' AND "
                                   "exit_reason = '{done,_}'"),
                      ==, 1);
  }
  if (!erl)
    return;
  assert_recorded(ERL(erl, "hazards", "trace", "native_records"));
  assert_ends(BEAMLINE("import", "-f", "hazards.trc", "-o", OUT), 0, "");
  g_assert_null(find_warning("damaged"));
  g_assert_cmpfloat(query_number("SELECT count(*) FROM messages WHERE label = '{cart,_}' AND peer"), ==, 2);
}

static void test_second_tracer_of_collections(gconstpointer release) {
  const char *erl = test_prepare_module(release, "hazards");
  if (!erl)
    return;
  g_auto(TestRun) by_bifs = record_call(erl, "--backend bifs", "hazards main second_gc_tracer");
  g_auto(TestRun) by_nif = record_call(erl, "", "hazards main second_gc_tracer");
  g_assert_cmpfloat(query_number("SELECT count(*) FROM processes WHERE gc_ns > 0"), >=, 300);
}

static void test_the_debugger_is_not_shadowed(void) {
  const char *erl = test_prepare_module("system", "hazards");
  for (const char *const *options =
           (const char *[]){"--with runnable", "--backend bifs", "--mode count", NULL};
       *options; options++) {
    g_auto(TestRun) run = record_call(erl, *options, "hazards main debugger");
    g_assert_cmpstr(run.out, ==, "{false,false}\n");
  }
}

static void test_a_shared_port_does_not_deadlock(void) {
  const char *erl = test_prepare_module("system", "hazards");
  g_auto(TestRun) run = record_call(erl, "--with runnable", "hazards main shared_port");
  g_assert_cmpstr(run.out, ==, "written\n");
}

static TestNode *start_node(const char *release) {
  const char *erl = test_prepare_module(release, "hazards");
  return erl ? test_node_start(erl, "-name " A) : NULL;
}

/* More than the node is purged for, since a purge wakes them all. */
static void test_nobody_is_woken(gconstpointer release) {
  static const char *const ways[][2] = {{"--mode", "trace"},  {"--with", "top"},      {"--backend", "bifs"},
                                        {"--mode", "sample"}, {"--mode", "counters"}, {"--mode", "count"}};
  g_autoptr(TestNode) node = start_node(release);
  if (!node)
    return;
  test_node_ask(node, "hazards:hibernate(6000)");
  for (size_t i = 0; i < G_N_ELEMENTS(ways); i++) {
    g_test_message("%s %s", ways[i][0], ways[i][1]);
    test_node_ask(node, "hazards:wakes()");
    g_autoptr(GSubprocess) recording = START("--node", A, ways[i][0], ways[i][1]);
    test_node_await(node, "is_pid(whereis(beamline_guard))", "true");
    test_node_ask(node, "timer:sleep(1500)");
    /* Top asks the few that come first for more, whoever they are. */
    int most = g_str_equal(ways[i][1], "top") ? 60 : 0;
    g_assert_cmpint(g_ascii_strtoll(test_node_ask(node, "hazards:wakes()"), NULL, 10), <=, most);
    g_subprocess_send_signal(recording, SIGINT);
    g_free(await_success(recording));
    test_node_await(node, "whereis(beamline_guard)", "undefined");
    test_node_ask(node, "timer:sleep(500)");
    /* From OTP 27 on, the VM itself visits every process once a trace session has ended. */
    if (query_number("SELECT 0 + otp_release FROM vms") < 27)
      g_assert_cmpint(g_ascii_strtoll(test_node_ask(node, "hazards:wakes()"), NULL, 10), <=, most);
    if (i == 0)
      g_assert_cmpfloat(query_number("SELECT count(*) FROM processes"), >, 6000);
  }
}

static void test_a_long_mailbox_is_not_walked(gconstpointer release) {
  g_autoptr(TestNode) node = start_node(release);
  if (!node)
    return;
  test_node_ask(node, "hazards:fill_mailbox(300000)");
  assert_ends(RECORD("--node", A, "--duration", "2500ms", "--with", "top"), 0, "saved");
  g_assert_cmpfloat(query_number("SELECT running_ns FROM processes WHERE name = 'hoarder'"), ==, 0);
  g_assert_cmpfloat(query_number("SELECT max(mailbox) FROM top WHERE name = 'hoarder' AND memory IS NULL"),
                    ==, 300000);
}

static void test_other_tools_keep_their_patterns(gconstpointer release) {
  static const char *const ways[][4] = {{"--calls", "recorded", "--mode", "trace"},
                                        {"--calls", "recorded", "--mode", "count"},
                                        {"--calls", "recorded", "--around", "recorded:client/2"}};
  g_autoptr(TestNode) node = start_node(release);
  if (!node)
    return;
  test_node_ask(node, "erlang:trace_pattern({recorded, worker, 1}, [{'_', [], [{return_trace}]}], [local])");
  test_node_ask(node, "cprof:start(recorded, fib, 1), recorded:fib(10)");
  const char *question =
      "[erlang:trace_info({recorded, F, A}, all) || {F, A} <- [{worker, 1}, {fib, 1}, {client, 2}]]";
  const char *before = test_node_ask(node, question);
  assert_contains(before, "{call_count,177}");
  for (size_t i = 0; i < G_N_ELEMENTS(ways); i++) {
    assert_ends(RECORD("--node", A, "--duration", "500ms", ways[i][0], ways[i][1], ways[i][2], ways[i][3]), 0,
                "saved");
    test_node_await(node, "whereis(beamline_guard)", "undefined");
    g_assert_cmpstr(test_node_ask(node, question), ==, before);
  }
}

/* The VM has one flag for all who use it. Setting it gives its old value. */
static void test_the_program_keeps_its_microstate_accounting(void) {
  static const struct {
    const char *before, *meanwhile, *is_on_after, *interval;
  } cases[] = {
      {"ok", "ok", "false", "100ms"},
      {"msacc:start()", "ok", "true", "100ms"},
      {"msacc:start()", "msacc:stop()", "false", "100ms"},
      {"ok", "msacc:reset(), msacc:start()", "true", "100ms"},
      /* By the next reading, the counters are higher again than at the last. */
      {"msacc:reset()", "msacc:reset(), msacc:start()", "true", "10s"},
      {"subject:flood()", "msacc:reset(), msacc:start()", "true", "100ms"},
      {"ok", "ok", "false", "100ms"},
  };
  g_autoptr(TestNode) node = start_node("system");
  for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
    g_test_message("%s, and then %s", cases[i].before, cases[i].meanwhile);
    test_node_ask(node, cases[i].before);
    g_autoptr(GSubprocess) recording = START("--node", A, "--interval", cases[i].interval);
    await_tracing(node);
    test_node_ask(node, "timer:sleep(500)");
    test_node_ask(node, cases[i].meanwhile);
    g_subprocess_send_signal(recording, SIGINT);
    g_free(await_success(recording));
    test_node_await(node, "whereis(beamline_guard)", "undefined");
    g_assert_cmpstr(test_node_ask(node, "msacc:stop()"), ==, cases[i].is_on_after);
  }
}

static void test_restart_leaves_no_pattern(void) {
  g_autoptr(TestNode) node = start_node("system");
  g_autoptr(GSubprocess) recording = START("--node", A, "--calls", "not_yet_loaded");
  await_tracing(node);
  g_assert_cmpstr(test_node_ask(node, "erlang:trace_info(on_load, traced)"), !=, "{traced,false}");
  test_node_ask(node, "spawn(fun() -> timer:sleep(100), init:restart() end)");
  g_free(await_success(recording));
  g_usleep(2 * G_TIME_SPAN_SECOND);
  g_assert_cmpstr(test_node_ask(node, "erlang:trace_info(on_load, all)"), ==, "{all,false}");
}

static void test_counters_fit_in_memory(void) {
  const char *erl = test_prepare_vm("system");
  if (!erl)
    return;
  assert_ends(RECORD("--mode", "count", "--", erl, "-noshell", "+S", "64:2", "-s", "init", "stop"), 1,
              "Name fewer with --calls");
  assert_ends(RECORD("--mode", "count", "--calls", "lists", "--", erl, "-noshell", "+S", "64:2", "-s", "init",
                     "stop"),
              0, "saved");
}

int main(int argc, char **argv) {
  const char *const releases[] = {"system", "29", NULL};
  test_init(&argc, &argv);
  g_test_add_func("/record-harm/native-records", test_native_records);
  add_on_releases("/record-harm/second-tracer", (const char *[]){"27", "29", NULL},
                  test_second_tracer_of_collections);
  g_test_add_func("/record-harm/debugger", test_the_debugger_is_not_shadowed);
  g_test_add_func("/record-harm/shared-port", test_a_shared_port_does_not_deadlock);
  add_on_releases("/record-harm/nobody-is-woken", releases, test_nobody_is_woken);
  add_on_releases("/record-harm/long-mailbox", releases, test_a_long_mailbox_is_not_walked);
  add_on_releases("/record-harm/patterns", releases, test_other_tools_keep_their_patterns);
  g_test_add_func("/record-harm/microstates", test_the_program_keeps_its_microstate_accounting);
  g_test_add_func("/record-harm/restart", test_restart_leaves_no_pattern);
  g_test_add_func("/record-harm/counters-fit-in-memory", test_counters_fit_in_memory);
  return g_test_run();
}
