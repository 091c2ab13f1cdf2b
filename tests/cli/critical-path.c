#include "tests/support/program.h"
#include "tests/support/terms.h"

#define BOTTLENECK test_fixture("bottleneck_otp29.trc.xz")

static const char *const parts[] = {"running", "runnable", "gc", "network", "timer", "other"};

/* The steps leave no gap, and their parts are the processes' parts. */
static void test_adds_up(gconstpointer path) {
  g_autoptr(JsonNode) shares = REPORT("critical-path", test_source(path));
  g_autoptr(JsonNode) steps = REPORT("path-steps", test_source(path));
  int64_t sum_ns = 0;
  for (size_t part = 0; part < G_N_ELEMENTS(parts); part++) {
    int64_t part_ns = 0;
    for (guint i = 0; i < test_count(steps); i++)
      part_ns += g_str_equal(test_text(test_nth(steps, i), "part"), parts[part])
                     ? test_figure(test_nth(steps, i), "duration_ns")
                     : 0;
    g_autofree char *key = g_strconcat(parts[part], "_ns", NULL);
    g_assert_cmpint(test_sum(shares, key), ==, part_ns);
    sum_ns += part_ns;
  }
  for (guint i = 1; i < test_count(steps); i++)
    g_assert_cmpint(test_figure(test_nth(steps, i), "from_ns"), ==,
                    test_figure(test_nth(steps, i - 1), "to_ns"));
  g_assert_cmpint(sum_ns, >, 0);
  g_assert_cmpint(sum_ns, ==, test_sum(shares, "total_ns"));
  g_assert_cmpint(sum_ns, ==,
                  test_figure(test_nth(steps, test_count(steps) - 1), "to_ns") -
                      test_figure(test_nth(steps, 0), "from_ns"));
}

static void test_runs_only_where_its_process_ran(void) {
  g_autoptr(JsonNode) shares = REPORT("critical-path", BOTTLENECK);
  g_autoptr(JsonNode) processes = REPORT("processes", BOTTLENECK);
  for (guint i = 0; i < test_count(shares); i++) {
    JsonObject *share = test_nth(shares, i);
    JsonObject *process = test_row(processes, "pid", test_text(share, "pid"));
    g_assert_cmpint(test_figure(share, "running_ns") + test_figure(share, "gc_ns"), <=,
                    test_figure(process, "running_ns"));
    g_assert_cmpint(test_figure(share, "gc_ns"), <=, test_figure(process, "gc_ns"));
  }
  g_assert_cmpint(test_figure(test_row(shares, "name", "counter"), "running_ns"), >,
                  test_figure(test_row(processes, "name", "counter"), "running_ns") / 2);
}

static void test_crosses_nodes(void) {
  g_autoptr(JsonNode) shares = REPORT("critical-path", test_fixture("cluster.tar.xz"));
  g_assert_cmpint(test_sum(shares, "network_ns"), >, 0);
  bool leaves_its_node = false;
  for (guint i = 1; i < test_count(shares); i++)
    leaves_its_node |=
        !g_str_equal(test_text(test_nth(shares, i), "node"), test_text(test_nth(shares, 0), "node"));
  g_assert_true(leaves_its_node);
}

static void test_from_a_call(void) {
  g_autoptr(JsonNode) latency = REPORT("latency", BOTTLENECK, "--process", "counter");
  g_autoptr(JsonNode) slowest = REPORT("critical-path", BOTTLENECK, "--process", "counter", "--call", "1");
  g_autoptr(JsonNode) median = REPORT("critical-path", BOTTLENECK, "--process", "counter", "--call", "101");
  JsonObject *bumps = test_row(latency, "label", "call bump");
  g_assert_cmpint(test_sum(slowest, "total_ns"), ==, test_figure(bumps, "max_ns"));
  g_assert_cmpint(test_sum(median, "total_ns"), ==, test_figure(bumps, "p50_ns"));
  assert_ends(BEAMLINE("report", "critical-path", BOTTLENECK, "--process", "counter", "--call", "999"), 1,
              "answered 20");
  assert_ends(BEAMLINE("report", "critical-path", BOTTLENECK, "--call", "1"), 2, "--process");
  assert_ends(BEAMLINE("report", "critical-path", BOTTLENECK, "--process", "wl:client/1"), 2, "names 20");
}

static void test_from_a_process_within_a_range(void) {
  g_autoptr(JsonNode) steps = REPORT("path-steps", BOTTLENECK, "--process", "<0.101.0>", "--from", "15ms");
  g_assert_cmpint(test_figure(test_nth(steps, 0), "from_ns"), ==, 15000000);
  g_assert_cmpstr(test_text(test_nth(steps, test_count(steps) - 1), "pid"), ==, "<0.101.0>");
  assert_ends(BEAMLINE("report", "critical-path", test_fixture("profiles/fib.perf")), 1,
              "needs to know when processes ran");
}

static void test_does_not_start_from_the_vms_housekeeping(void) {
  static const char story[] =
      "{trace_ts,<1>,spawn,<2>,{erts_literal_area_collector,start,[]},@0} {trace_ts,<1>,in,0,@1} "
      "{trace_ts,<1>,out,0,@900} {trace_ts,<2>,in,0,@1000} {trace_ts,<2>,out,0,@2000}";
  g_autoptr(JsonNode) shares = REPORT("critical-path", test_write_trace("tidy.trc", story));
  g_assert_cmpuint(test_count(shares), ==, 1);
  g_assert_cmpint(test_figure(test_row(shares, "pid", "<0.1.0>"), "running_ns"), ==, US(899));
}

int main(int argc, char **argv) {
  test_init(&argc, &argv);
  static const char *const inputs[] = {
      "tests/fixtures/bottleneck_otp25.trc.xz", "tests/fixtures/dirty_otp29.trc.xz",
      "tests/fixtures/percept_otp19.dat.xz",    "tests/fixtures/ports_otp25.trc.xz",
      "tests/fixtures/cluster.tar.xz",          "tests/fixtures/elixir-tasks.trc.xz"};
  for (size_t i = 0; i < G_N_ELEMENTS(inputs); i++) {
    g_autofree char *name = g_strconcat("/critical-path/adds-up", strrchr(inputs[i], '/'), NULL);
    g_test_add_data_func(name, inputs[i], test_adds_up);
  }
  g_test_add_func("/critical-path/runs", test_runs_only_where_its_process_ran);
  g_test_add_func("/critical-path/nodes", test_crosses_nodes);
  g_test_add_func("/critical-path/call", test_from_a_call);
  g_test_add_func("/critical-path/process", test_from_a_process_within_a_range);
  g_test_add_func("/critical-path/housekeeping", test_does_not_start_from_the_vms_housekeeping);
  return g_test_run();
}
