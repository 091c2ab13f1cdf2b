/* `report findings` on fixtures: its first line, its keys, its gate, and what it says is missing. */
#include "tests/support/program.h"

#define BOTTLENECK test_fixture("bottleneck_otp29.trc.xz")

static void test_names_the_culprit(gconstpointer name) {
  g_auto(TestRun) text = BEAMLINE("report", "findings", test_fixture(name));
  g_assert_true(g_str_has_prefix(text.out, "counter <0."));
  assert_contains(text.out, "Parallelism achieved");
  assert_contains(text.out, "Try: ");
  g_autoptr(JsonNode) findings = REPORT("findings", test_fixture(name));
  g_autoptr(JsonNode) processes = REPORT("processes", test_fixture(name));
  g_assert_cmpuint(test_count(findings), ==, 1);
  JsonObject *first = test_nth(findings, 0);
  g_assert_cmpstr(test_text(first, "kind"), ==, "serial_bottleneck");
  g_assert_cmpstr(test_text(first, "severity"), ==, "warning");
  g_assert_cmpstr(test_text(first, "subject"), ==, "counter");
  g_assert_cmpstr(test_text(first, "pid"), ==, test_text(test_row(processes, "name", "counter"), "pid"));
  g_assert_cmpstr(test_text(first, "node"), ==, test_text(test_nth(processes, 0), "node"));
  g_assert_cmpint(test_figure(first, "cost_ns"), <=,
                  test_figure(first, "to_ns") - test_figure(first, "from_ns"));
}

static void test_gate(void) {
  assert_ends(BEAMLINE("report", "findings", BOTTLENECK, "--fail-on", "Warning", "-o", "out.json"), 3,
              "1 finding of");
  g_assert_true(g_file_test(test_scratch("out.json"), G_FILE_TEST_EXISTS));
  assert_ends(BEAMLINE("report", "findings", BOTTLENECK, "--fail-on", "critical"), 0, "");
  assert_ends(BEAMLINE("report", "findings", BOTTLENECK, "--fail-on", "info", "--to", "5ms"), 0, "");
  assert_ends(BEAMLINE("report", "findings", BOTTLENECK, "--fail-on", "fatal"), 2,
              "info, warning or critical");
  assert_ends(BEAMLINE("report", "waits", BOTTLENECK, "--fail-on", "info"), 2, "findings");
}

static void test_health_agrees_with_the_summary(void) {
  g_autoptr(JsonNode) health = REPORT("health", BOTTLENECK);
  g_autoptr(JsonNode) summary = REPORT("summary", BOTTLENECK);
  JsonObject *whole = json_node_get_object(summary);
  double busy =
      json_object_get_double_member(test_row(health, "resource", "Schedulers"), "utilisation") *
          (double)test_figure(whole, "schedulers") +
      json_object_get_double_member(test_row(health, "resource", "Dirty schedulers"), "utilisation");
  g_assert_cmpfloat_with_epsilon(busy,
                                 json_object_get_double_member(whole, "mean_active") -
                                     json_object_get_double_member(whole, "mean_runnable"),
                                 1e-4);
  g_autoptr(JsonNode) cluster = REPORT("health", test_fixture("ttb_otp25"));
  g_assert_cmpfloat(
      json_object_get_double_member(test_row(cluster, "resource", "Links between nodes"), "utilisation"), >,
      0);
}

static void test_says_what_to_record(void) {
  assert_ends(BEAMLINE("report", "findings", test_fixture("percept_otp19.dat.xz"), "--json"), 0,
              "record messages: the recorder's aspect messages");
  assert_ends(BEAMLINE("report", "findings", test_fixture("no_timestamps_otp25.trc.xz"), "--json"), 0,
              "need a time axis");
  g_auto(TestRun) foreign = BEAMLINE("report", "findings", test_fixture("profiles/fib.perf"));
  g_assert_true(g_str_has_prefix(foreign.out, "This recording has too little to check"));
}

/* Percept's files do not tell running from runnable. */
static void test_active_time_is_not_called_running(void) {
  g_auto(TestRun) run = BEAMLINE("report", "findings", test_fixture("percept_otp19.dat.xz"));
  assert_contains(run.out, "The most time running or queued was that of wl:client/1");
  assert_contains(run.out, "which ran or queued for 195 ms");
  g_assert_null(strstr(run.out, "queued for 0"));
}

/* All but the bottlenecks are small programs with nothing wrong. */
static void test_every_fixture(void) {
  g_autofree char *names = test_list(test_source("tests/fixtures"));
  g_auto(GStrv) each = g_strsplit(names, " ", -1);
  int checked = 0;
  for (char **name = each; *name; name++) {
    if (!strstr(*name, "_otp") || g_str_has_prefix(*name, "bottleneck") ||
        g_str_has_prefix(*name, "percept2_all"))
      continue;
    g_auto(TestRun) run = BEAMLINE("report", "findings", test_fixture(*name), "--fail-on", "warning");
    g_assert_cmpstr(run.status == 0 ? "" : run.out, ==, "");
    g_assert_cmpint(run.status, ==, 0);
    checked++;
  }
  g_assert_cmpint(checked, >, 30);
}

int main(int argc, char **argv) {
  test_init(&argc, &argv);
  g_test_add_data_func("/findings/culprit/25", "bottleneck_otp25.trc.xz", test_names_the_culprit);
  g_test_add_data_func("/findings/culprit/29", "bottleneck_otp29.trc.xz", test_names_the_culprit);
  g_test_add_func("/findings/gate", test_gate);
  g_test_add_func("/findings/health", test_health_agrees_with_the_summary);
  g_test_add_func("/findings/lacks", test_says_what_to_record);
  g_test_add_func("/findings/active", test_active_time_is_not_called_running);
  g_test_add_func("/findings/fixtures", test_every_fixture);
  return g_test_run();
}
