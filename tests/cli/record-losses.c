/* What happened is in the recording, or the recording says that it is not. */
#include "tests/support/recording.h"

#include <signal.h>
#include <stdio.h>

static void test_a_killed_recording_is_recovered(void) {
  static const char *const modes[] = {"trace", "sample", "counters"};
  g_autoptr(TestNode) node = test_node_start(test_prepare_vm("system"), "-name " A);
  for (size_t i = 0; i < G_N_ELEMENTS(modes); i++) {
    g_autoptr(GSubprocess) recording = START("--node", A, "--mode", modes[i]);
    test_node_await(node, "is_pid(whereis(beamline_guard))", "true");
    g_usleep(2500 * G_TIME_SPAN_MILLISECOND);
    g_subprocess_force_exit(recording);
    g_subprocess_wait(recording, NULL, NULL);
    assert_ends(BEAMLINE("report", "summary", OUT), 1, "recover");
    const char *spool = OUT ".1.spool";
    assert_ends(BEAMLINE("import", spool, "-o", OUT), 0, "");
    g_assert_cmpfloat(query_number("SELECT duration_ns FROM nodes"), >, 1.2e9);
    g_assert_cmpint(remove(test_scratch(spool)), ==, 0);
    await_clean(node);
  }
}

static void test_around(gconstpointer release) {
  const char *erl = test_prepare_module(release, "around");
  for (const char *const *backend = (const char *[]){"nif", "bifs", NULL}; erl && *backend; backend++) {
    g_autofree char *options =
        g_strconcat("--calls around --around around:checkout/1 --backend ", *backend, NULL);
    g_auto(TestRun) run = record_call(erl, options, "around main");
    g_autoptr(JsonNode) functions = REPORT("functions", OUT);
    g_assert_cmpint(test_figure(test_row(functions, "name", "around:checkout/1"), "calls"), ==, 3);
    g_assert_cmpint(test_figure(test_row(functions, "name", "around:item/1"), "calls"), ==, 30);
    /* It slept for 100 ms after each of the first two. */
    g_assert_cmpfloat(query_number("SELECT sum(duration_ns) FROM concurrency WHERE untraced"), >, 2e8);
    g_assert_cmpfloat(
        query_number("SELECT count(*) FROM states s, concurrency c WHERE c.untraced AND s.state = "
                     "'waiting' AND s.from_ns < c.to_ns AND s.to_ns > c.from_ns"),
        ==, 0);
  }
}

static void test_around_a_crowd(void) {
  g_auto(TestRun) run = record_call(test_prepare_module("system", "hazards"), "--around hazards:inside/1",
                                    "hazards main crowd");
  g_assert_cmpfloat(query_number("SELECT count(*) FROM messages WHERE label = 'left' AND direction = 'send'"),
                    ==, 1100);
}

static void test_long_events(void) {
  g_auto(TestRun) run = record_call(test_prepare_module("system", "hazards"), "", "hazards main long_events");
  g_assert_cmpfloat(query_number("SELECT received FROM processes WHERE name = 'sink'"), ==, 10);
}

static void test_counts_of_a_replaced_module(gconstpointer release) {
  static const struct {
    const char *module;
    int64_t calls;
  } cases[] = {{"reload", 1500}, {"unload", 700}};
  for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
    const char *erl = test_prepare_module(release, cases[i].module);
    if (!erl)
      return;
    g_autofree char *module = g_strconcat(cases[i].module, "_work", NULL);
    g_autofree char *options = g_strconcat("--mode count --calls ", module, NULL);
    g_autofree char *call = g_strconcat(cases[i].module, " main", NULL);
    g_auto(TestRun) run = record_call(erl, options, call);
    g_auto(TestRun) report = BEAMLINE("report", "functions", OUT, "--json");
    g_autoptr(JsonNode) functions = json_from_string(report.out, NULL);
    if (!functions || test_sum(functions, "calls") != cases[i].calls)
      assert_contains(find_warning("counts_lost"), module);
  }
}

static void test_sensitive_process(gconstpointer release) {
  const char *erl = test_prepare_module(release, "hazards");
  for (const char *const *options = (const char *[]){"", "--backend bifs", NULL}; erl && *options;
       options++) {
    g_auto(TestRun) run = record_call(erl, *options, "hazards main sensitive");
    g_assert_cmpfloat(
        query_number("SELECT sum(duration_ns) FROM states WHERE name = 'secretive' AND state = 'alive'"), >,
        6e8);
    g_assert_cmpfloat(query_number("SELECT waiting_ns FROM processes WHERE name = 'secretive'"), ==, 0);
    assert_contains(find_warning("unseen"), "1 process that was sensitive");
  }
}

/* Later releases give each tool its own session. */
static void test_flags_cleared_by_another_tool(void) {
  g_auto(TestRun) run = record_call(test_prepare_module("system", "hazards"), "", "hazards main cleared");
  if (query_number("SELECT 0 + otp_release FROM vms") >= 27) {
    g_test_skip("this release has trace sessions");
    return;
  }
  assert_contains(find_warning("cleared"), "unknown");
  g_assert_cmpfloat(
      query_number("SELECT sum(duration_ns) FROM states WHERE name = 'spinner' AND state = 'alive'"), >, 9e8);
  g_assert_cmpfloat(query_number("SELECT waiting_ns FROM processes WHERE name = 'spinner'"), ==, 0);
  g_assert_cmpfloat(query_number("SELECT sum(duration_ns) FROM concurrency WHERE untraced"), >, 9e8);
}

static void assert_boot_was_recorded(void) {
  g_assert_null(find_warning("missed_boot"));
  g_assert_cmpfloat(query_number("SELECT count(*) FROM processes WHERE name IN ('Elixir.Store.Supervisor', "
                                 "'shop_sup') AND start_ns"),
                    ==, 1);
}

static void test_boot_of_a_release(void) {
  g_autofree char *mix = g_find_program_in_path("mix");
  if (!mix) {
    g_test_skip("Elixir is not installed");
    return;
  }
  assert_ends(RUN("sh", "-c", "mix new store --sup && cd store && mix release --path ../release"), 0, "");
  g_setenv("RELEASE_DISTRIBUTION", "none", TRUE);
  g_setenv("ERL_ZFLAGS", "-s init stop", TRUE);
  assert_ends(RECORD("--", "release/bin/store", "start"), 0, "saved");
  assert_boot_was_recorded();
  assert_ends(RECORD("--", "erl", "-noshell", "-boot", "release/releases/0.1.0/start", "-boot_var",
                     "RELEASE_LIB", "release/lib"),
              0, "saved");
  assert_boot_was_recorded();
  assert_ends(RECORD("--", "env", "PORT=4000", "release/bin/store", "start"), 0, "saved");
  assert_boot_was_recorded();
  assert_ends(RECORD("--", "sh", "-c", "release/bin/store start"), 0, "its boot is missing");
  g_unsetenv("ERL_ZFLAGS");
}

/* Without a VM in the release, its script first runs the system's, to ask where that is. */
static void test_boot_of_a_relx_release(void) {
  g_autofree char *rebar = g_find_program_in_path("rebar3");
  if (!rebar) {
    g_test_skip("rebar3 is not installed");
    return;
  }
  const char *make = "export HOME=$PWD && rebar3 new release shop && cd shop && "
                     "echo '-sname shop@localhost\n-setcookie shop\n-start_epmd false\n-dist_listen false' "
                     "> config/vm.args && rebar3 release -o ..";
  assert_ends(RUN("sh", "-c", make), 0, "");
  const char *stop = "erlang:display(init:get_plain_arguments()), init:stop()";
  g_auto(TestRun) run = RECORD("--", "shop/bin/shop", "foreground", "more", "-eval", stop);
  assert_contains(run.out, "[\"foreground\",\"more\"]");
  assert_boot_was_recorded();
  assert_ends(RECORD("--", "nice", "shop/bin/shop", "console", "-noinput", "-eval", stop), 0, "saved");
  assert_boot_was_recorded();
}

static void assert_jam_is_found(void) {
  g_assert_cmpfloat(
      query_number("SELECT max(value) FROM readings WHERE name = 'Distribution queue to " B "'"), >, 1048576);
  assert_contains(find_finding(OUT, "busy_distribution"), "flooder");
  g_assert_cmpfloat(
      query_number("SELECT count(*) FROM states WHERE name = 'flooder' AND cause = 'suspension'"), >, 0);
}

static void test_jammed_link(gconstpointer release) {
  const char *erl = test_prepare_module(release, "hazards");
  if (!erl)
    return;
  g_autoptr(TestNode) a = test_node_start(erl, "-name " A);
  g_autoptr(TestNode) b = test_node_start(erl, "-name " B);
  g_assert_cmpstr(test_node_ask(a, "net_adm:ping('" B "')"), ==, "pong");
  g_subprocess_send_signal(b->process, SIGSTOP);
  g_autoptr(GSubprocess) before = START("--node", A);
  await_tracing(a);
  g_assert_cmpstr(test_node_ask(a, "hazards:jam('" B "')"), ==, "{status,suspended}");
  g_usleep(G_USEC_PER_SEC);
  g_subprocess_send_signal(before, SIGINT);
  g_free(await_success(before));
  assert_jam_is_found();
  test_node_await(a, "whereis(beamline_guard)", "undefined");
  assert_ends(RECORD("--node", A, "--duration", "1s"), 0, "saved");
  assert_jam_is_found();
  test_node_await(a, "whereis(beamline_guard)", "undefined");
  assert_ends(RECORD("--node", A, "--duration", "1s", "--mode", "counters"), 0, "saved");
  assert_contains(find_finding(OUT, "busy_distribution"), B);
}

int main(int argc, char **argv) {
  const char *const releases[] = {"system", "29", NULL};
  test_init(&argc, &argv);
  g_test_add_func("/record-losses/killed", test_a_killed_recording_is_recovered);
  add_on_releases("/record-losses/around", releases, test_around);
  g_test_add_func("/record-losses/around-a-crowd", test_around_a_crowd);
  g_test_add_func("/record-losses/long-events", test_long_events);
  add_on_releases("/record-losses/replaced-module", releases, test_counts_of_a_replaced_module);
  add_on_releases("/record-losses/sensitive", releases, test_sensitive_process);
  g_test_add_func("/record-losses/cleared", test_flags_cleared_by_another_tool);
  g_test_add_func("/record-losses/boot", test_boot_of_a_release);
  g_test_add_func("/record-losses/relx-boot", test_boot_of_a_relx_release);
  add_on_releases("/record-losses/jammed-link", releases, test_jammed_link);
  return g_test_run();
}
