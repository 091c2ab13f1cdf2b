/* Logs of probes, the scripts that make them, and the back ends that run bpftrace and perf. */
#include "tests/support/recording.h"

#include "core/term/term.h"

#include <glib/gstdio.h>
#include <unistd.h>

#define LOG test_fixture("probes_bpftrace_otp25.log")

/* As tests/erlang/probed.erl makes it. */
static void assert_workload(const char *path, int64_t remote_messages) {
  g_autoptr(JsonNode) processes = REPORT("processes", path);
  JsonObject *sink = test_row(processes, "entry", "probed:sink/0");
  g_assert_cmpint(test_figure(sink, "received"), ==, 61);
  g_assert_cmpstr(test_text(sink, "exit_reason"), ==, "{done,_}");
  g_assert_cmpint(test_figure(sink, "running_ns"), >, 0);
  guint clients = 0;
  for (guint i = 0; i < test_count(processes); i++) {
    JsonObject *row = test_nth(processes, i);
    if (g_strcmp0(test_text(row, "entry"), "probed:client/1") != 0)
      continue;
    clients++;
    g_assert_cmpint(test_figure(row, "sent"), ==, 20);
    g_assert_cmpint(test_figure(row, "gc_ns"), >, 0);
    g_assert_cmpstr(test_text(row, "parent"), ==, test_text(sink, "parent"));
  }
  g_assert_cmpuint(clients, ==, 3);
  g_autofree char *name = g_strconcat("Mailbox of ", test_text(sink, "pid"), NULL);
  g_autoptr(JsonNode) counters = REPORT("counters", path);
  g_assert_cmpint(test_figure(test_row(counters, "name", name), "max"), ==, 61);
  g_assert_nonnull(test_row(counters, "name", "Run queue 1 (derived)"));
  g_autoptr(JsonNode) nodes = REPORT("nodes", path);
  g_assert_cmpstr(json_array_get_string_element(
                      json_object_get_array_member(test_row(nodes, "node", "far@host"), "groups"), 0),
                  ==, "front");
  g_autoptr(JsonNode) traffic = REPORT("traffic", path);
  g_assert_cmpint(remote_messages ? test_figure(test_row(traffic, "to", B), "count") : test_count(traffic),
                  ==, remote_messages);
}

static void test_a_real_log(void) {
  assert_workload(LOG, 5);
  assert_ends(BEAMLINE("export", "timeline", LOG, "-o", "timeline.svg"), 0, "");
}

/* DTrace names no thread, and a tool empties each processor's buffer in turn. */
static void test_other_tools_lines(void) {
  g_auto(TestRun) made = RUN(
      "sh", "-c", "head -2 $0 >other.log; tail -n +3 $0 | sed 's|/[0-9]_scheduler||' | tac >>other.log", LOG);
  assert_workload("other.log", 5);
  static const char moved[] =
      "beamline-probes 1 dtrace\n100 7 in <0.5.0> m:f/0\n200 7 out <0.5.0>\n300 9 in <0.5.0> m:f/0\n"
      "dtrace: 12 drops on CPU 1\n450 9 what <0.5.0>\n700 9 out <0.5.0>\n";
  g_auto(TestRecording) test =
      test_recording(test_import(test_write("moved.log", moved, strlen(moved)), NULL));
  g_assert_cmpint(test_actor(&test, "<0.5.0>")->figures.of[BL_FIGURE_MIGRATIONS], ==, 1);
  g_assert_cmpint(test_actor(&test, "<0.5.0>")->figures.of[BL_FIGURE_RUNNING_NS], ==, 500);
  assert_contains(test_warning(test.recording, "dropped"), "12 events");
  assert_contains(test_warning(test.recording, "skipped_lines"), "6");
  test_write("later.log", "beamline-probes 2 dtrace\n", strlen("beamline-probes 2 dtrace\n"));
  assert_ends(BEAMLINE("report", "summary", "later.log"), 1, "later.log is a probe log of version “2”");
}

static void test_percepts_log_equals_its_trace(void) {
  g_autoptr(GBytes) trace = test_read(test_fixture("signals_otp25.trc"));
  g_autoptr(GString) text = g_string_new(NULL);
  gsize size = 0;
  const uint8_t *bytes = g_bytes_get_data(trace, &size);
  for (gsize at = 0; at < size; at += 5 + bl_read_u32(bytes + at + 1)) {
    for (uint32_t i = 0; i < bl_read_u32(bytes + at + 1); i++)
      g_string_append_printf(text, "%s%u", i == 0 ? "<<" : i % 20 ? "," : ",\n  ", bytes[at + 5 + i]);
    g_string_append(text, ">>.\n");
  }
  test_write("percept.log", text->str, text->len);
  for (const char *const *table = (const char *[]){"processes", "messages", "schedulers", "states", NULL};
       *table; table++) {
    g_auto(TestRun) expected = BEAMLINE("report", *table, test_fixture("signals_otp25.trc"), "--csv");
    g_auto(TestRun) actual = BEAMLINE("report", *table, "percept.log", "--csv");
    g_assert_cmpint(actual.status, ==, 0);
    g_assert_cmpstr(actual.out, ==, expected.out);
  }
}

static void test_scripts_follow_the_aspects(void) {
  for (const char *const *tool = (const char *[]){"bpftrace", "SystemTap", "dtrace", NULL}; *tool; tool++) {
    g_auto(TestRun) all = BEAMLINE("probes", *tool, "--calls", "Shop.Cart.total/1");
    g_auto(TestRun) few = BEAMLINE("probes", *tool, "--without", "gc,groups,messages");
    for (const char *const *part =
             (const char *[]){" gc_start ", " group_add ", " queued ", "'Elixir.Shop.Cart':total/1", NULL};
         *part; part++) {
      assert_contains(all.out, *part);
      g_assert_null(strstr(few.out, *part));
    }
    assert_contains(few.out, " spawn ");
  }
  assert_ends(BEAMLINE("probes", "strace"), 2, "there are: bpftrace, systemtap, dtrace");
  assert_ends(BEAMLINE("probes", "dtrace", "--calls", "a\"); system(\"x"), 2, "--calls cannot be");
}

static void test_a_stock_vm_is_explained(void) {
  if (test_prepare_vm("system"))
    assert_ends(RECORD("--backend", "bpftrace", "--", "erl", "-noshell", "-s", "init", "stop"), 1,
                "has no probes. Build its Erlang with ./configure --with-dynamic-trace=systemtap");
}

static const char *find_probe_vm(bool needs_bpftrace) {
  const char *erl = g_getenv("BEAMLINE_PROBE_ERL");
  g_autofree char *tool = g_find_program_in_path("bpftrace");
  if (erl && (!needs_bpftrace || (tool && geteuid() == 0)))
    return test_prepare_vm("system") ? erl : NULL;
  g_test_skip("It needs BEAMLINE_PROBE_ERL, the erl of a VM with probes, and bpftrace as root");
  return NULL;
}

static void test_a_missing_tool_and_missing_rights(void) {
  const char *erl = find_probe_vm(false);
  if (!erl)
    return;
  static const char refusal[] =
      "#!/bin/sh\necho 'ERROR: bpftrace currently only supports running as the root user.' >&2; exit 1\n";
  g_chmod(test_write("bpftrace", refusal, strlen(refusal)), 0755);
  g_autofree char *path = g_strconcat("PATH=", test_scratch(""), NULL);
  assert_ends(RECORD("--backend", "bpftrace", "--", "env", path, erl, "-noshell", "-s", "init", "stop"), 1,
              "may not run bpftrace. Run the VM as root");
  assert_ends(RECORD("--backend", "systemtap", "--", "env", path, erl, "-noshell", "-s", "init", "stop"), 1,
              "has no stap on its PATH. Install it");
}

static void test_bpftrace_on_a_command(void) {
  const char *erl = find_probe_vm(true);
  if (!erl)
    return;
  assert_ends(RECORD("--backend", "bpftrace", "--", erl, "-noshell", "-pa", ".", "-s", "probed", "main"), 0,
              "saved");
  assert_workload(OUT, 0);
}

static void test_bpftrace_on_a_node_with_a_history(void) {
  const char *erl = find_probe_vm(true);
  if (!erl)
    return;
  g_autoptr(TestNode) b = test_node_start("erl", "-name " B);
  g_autoptr(TestNode) a = test_node_start(erl, "-name " A);
  test_node_ask(a, "exit(whereis(customer), kill), net_kernel:connect_node('" B "'), global:sync()");
  g_autoptr(GSubprocess) recording = START("--node", A, "--backend", "bpftrace", "--last", "2s");
  test_node_await(a, "is_list(statistics(scheduler_wall_time))", "true");
  test_node_ask(a,
                "timer:sleep(300), spawn(timer, sleep, [infinity]), timer:sleep(2500), probed:work('" B "')");
  g_subprocess_send_signal(recording, SIGINT);
  g_autofree char *said = await_success(recording);
  g_assert_cmpstr(test_node_ask(a, "subject:dirt()"), ==, "[]");
  assert_workload(OUT, 5);
  g_autoptr(JsonNode) processes = REPORT("processes", OUT);
  g_assert_cmpint(test_figure(test_row(processes, "entry", "timer:sleep/1"), "start_ns"), ==, BL_UNKNOWN);
}

static void test_perf(void) {
  if (!test_prepare_vm("system"))
    return;
  g_auto(TestRun) trial = RUN("sh", "-c", "perf record -e cpu-clock -o trial.data true");
  if (trial.status != 0) {
    g_test_skip("perf is not installed, or may not be run");
    return;
  }
  const char *work = "recorded:fib(36), Bytes = binary:copy(<<1>>, 10000000), "
                     "[erlang:crc32(Bytes) || _ <- lists:seq(1, 20)], io:put_chars(os:getpid()), halt(7)";
  g_auto(TestRun) run = RECORD("--backend", "perf", "--", "erl", "-noshell", "-pa", ".", "-eval", work);
  g_assert_cmpint(run.status, ==, 7);
  g_auto(TestRun) stacks = BEAMLINE("convert", "folded", OUT, "-o", "-");
  assert_contains(stacks.out, "recorded:fib/1;recorded:fib/1");
  assert_contains(stacks.out, "crc32");
  g_autofree char *map = g_strdup_printf("/tmp/perf-%s.map", run.out);
  g_assert_false(g_file_test(map, G_FILE_TEST_EXISTS));
}

static void test_perf_missing_or_refused(void) {
  static const char refusal[] =
      "#!/bin/sh\necho 'Consider adjusting /proc/sys/kernel/perf_event_paranoid' >&2; exit 255\n";
  g_autofree char *path = g_strconcat("PATH=", test_scratch(""), NULL);
  g_autofree char *longer = g_strconcat(path, ":/usr/bin:/bin", NULL);
  assert_ends(RUN("env", path, test_beamline(), "record", "-o", OUT, "--backend", "perf", "--", "true"), 1,
              "There is no perf");
  g_chmod(test_write("perf", refusal, strlen(refusal)), 0755);
  assert_ends(
      RUN("env", longer, test_beamline(), "record", "-o", OUT, "--backend", "perf", "--", "touch", "ran"), 1,
      "kernel.perf_event_paranoid=1");
  g_assert_false(g_file_test(test_scratch("ran"), G_FILE_TEST_EXISTS));
}

int main(int argc, char **argv) {
  test_init(&argc, &argv);
  g_test_add_func("/probes/real-log", test_a_real_log);
  g_test_add_func("/probes/other-tools", test_other_tools_lines);
  g_test_add_func("/probes/percept", test_percepts_log_equals_its_trace);
  g_test_add_func("/probes/scripts", test_scripts_follow_the_aspects);
  g_test_add_func("/probes/stock-vm", test_a_stock_vm_is_explained);
  g_test_add_func("/probes/tool-and-rights", test_a_missing_tool_and_missing_rights);
  g_test_add_func("/probes/bpftrace/command", test_bpftrace_on_a_command);
  g_test_add_func("/probes/bpftrace/node", test_bpftrace_on_a_node_with_a_history);
  g_test_add_func("/probes/perf/real", test_perf);
  g_test_add_func("/probes/perf/refused", test_perf_missing_or_refused);
  return g_test_run();
}
