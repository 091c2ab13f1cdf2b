/* Predictions from real VMs. These programs sleep, so the right gain does not depend on the machine. */
#include "tests/support/recording.h"

typedef struct {
  const char *call, *option, *change;
  double least, most;
} Trial;

static const Trial trials[] = {
    {"changes main sleeping_server 1", "--instances", "price_server:4", 3.2, 4.2},
    {"changes main sleeping_server 1", "--schedulers", "64", 0.95, 1.05},
    {"changes main beside_timer_loop 1", "--instances", "price_server:4", 3.2, 4.2},
    {"changes main beside_slow_answer 1", "--instances", "price_server:4", 0.95, 1.1},
    {"changes main lending_pool 2", "--instances", "pool:8", 3.2, 4.2},
    {"changes main dispatching_pool 2", "--instances", "changes:worker/1:4", 1.8, 2.1},
    {"changes main tasks 2", "--instances", "changes:task/1:8", 3.2, 4.2},
    {"changes main waiting_clients 1", "--load", "2", 1.7, 2.1},
    /* It computes, but 8 equal jobs on 2 schedulers gain the same on any machine. */
    {"changes main spin 1", "--schedulers", "1", 0.45, 0.6},
};

/* The range is the life of the process `timed`, which leaves out the VM's start. */
static JsonNode *predict(const char *option, const char *change) {
  g_autoptr(JsonNode) timed = REPORT("processes", OUT, "--process", "timed");
  g_autofree char *from =
      g_strdup_printf("%" G_GINT64_FORMAT "ns", test_figure(test_nth(timed, 0), "start_ns"));
  g_autofree char *to = g_strdup_printf("%" G_GINT64_FORMAT "ns", test_figure(test_nth(timed, 0), "end_ns"));
  return REPORT("what-if", OUT, "--from", from, "--to", to, option, change);
}

static double speedup_of(JsonNode *rows) {
  return json_object_get_double_member(test_nth(rows, 0), "speedup");
}

static void test_known_gains(gconstpointer release) {
  const char *erl = test_prepare_module(release, "changes");
  if (!erl || !test_has_two_free_cores())
    return;
  for (const Trial *trial = trials; trial < trials + G_N_ELEMENTS(trials); trial++) {
    g_auto(TestRun) run = record_call(erl, "", trial->call);
    g_autoptr(JsonNode) rows = predict(trial->option, trial->change);
    g_test_message("%s %s %s: %.2f", trial->call, trial->option, trial->change, speedup_of(rows));
    g_assert_cmpuint(test_count(rows), ==, 1);
    g_assert_cmpfloat(speedup_of(rows), >, trial->least);
    g_assert_cmpfloat(speedup_of(rows), <, trial->most);
  }
}

/* Its stages are ended by their links, after their last wait. That wait is no work and no delay. */
static void test_one_scheduler_gains_nothing_from_instances(void) {
  const char *erl = test_prepare_module("system", "changes");
  if (!erl || !test_has_two_free_cores())
    return;
  assert_ends(RECORD("--", erl, "-noshell", "+S", "1:1", "-run", "changes", "main", "pipeline", "1"), 0,
              "saved");
  g_autoptr(JsonNode) rows = REPORT("what-if", OUT, "--instances", "changes:stage/2:6");
  g_assert_cmpfloat_with_epsilon(speedup_of(rows), 1, 0.04);
}

/* The supervisors' timers and their little work are nothing that the program waits for. */
static void test_bystanders(void) {
  g_autoptr(JsonNode) rows =
      REPORT("what-if", test_fixture("workspaces/format-4-hibernation.beamline"), "--from", "6674405ns",
             "--to", "968552314ns", "--instances", "price_server:4");
  g_assert_cmpfloat_with_epsilon(speedup_of(rows), 4, 0.2);
  g_assert_cmpstr(test_text(test_nth(rows, 0), "limit"), ==, "price_server");
}

/* Four replies whose calls were not seen, each followed by a call, look like jobs given to a pool. */
static void test_calls_from_before_the_recording(void) {
  g_autoptr(JsonNode) rows = REPORT("what-if", test_fixture("workspaces/format-4-backlog.beamline"), "--to",
                                    "300ms", "--schedulers", "2");
  g_assert_cmpfloat_with_epsilon(json_object_get_double_member(test_nth(rows, 0), "replay_error"), 0, 0.03);
  g_assert_cmpstr(test_text(test_nth(rows, 0), "limit"), ==, "inventory");
}

static void test_sample(void) {
  const char *path = test_source("data/samples/slow-route.beamline");
  g_autoptr(JsonNode) best = REPORT("what-if", path);
  JsonObject *row = test_nth(best, 0);
  g_assert_cmpstr(test_text(row, "change"), ==, "4 of price_cache");
  g_assert_cmpint(test_figure(row, "p99_ns"), <, 10 * BL_MILLISECOND_NS);
  g_assert_cmpint(test_figure(row, "p50_ns"), <=, test_figure(row, "p99_ns"));
  g_autoptr(JsonNode) both = REPORT("what-if", path, "--instances", "price_cache:4", "--schedulers", "16");
  g_assert_cmpstr(test_text(test_nth(both, 0), "change"), ==, "16 schedulers and 4 of price_cache");
  g_auto(TestRun) text = BEAMLINE("report", "what-if", path);
  assert_contains(text.out, "Locks, caches and memory bandwidth are not modelled");
  g_auto(TestRun) picture = BEAMLINE("export", "what-if", path, "--schedulers", "8", "-o", "what-if.svg");
  g_assert_cmpint(picture.status, ==, 0);
  g_assert_true(g_file_test(test_scratch("what-if.svg"), G_FILE_TEST_EXISTS));
}

static void test_a_finding_has_its_gain(void) {
  const char *erl = test_prepare_module("system", "changes");
  if (!erl || !test_has_two_free_cores())
    return;
  g_auto(TestRun) run = record_call(erl, "", "changes main sleeping_server 1");
  g_autoptr(JsonNode) findings = REPORT("findings", OUT);
  assert_contains(test_text(test_row(findings, "kind", "serial_bottleneck"), "gain"),
                  "With 4 of price_server");
}

static void test_refusals(void) {
  const char *path = test_source("data/samples/slow-route.beamline");
  assert_ends(BEAMLINE("report", "what-if", path, "--schedulers", "0"), 2, "--schedulers takes");
  assert_ends(BEAMLINE("report", "what-if", path, "--faster", "price_cache"), 2, "--faster takes");
  assert_ends(BEAMLINE("report", "what-if", path, "--instances", "price_cache:1.5"), 2, "--instances takes");
  assert_ends(BEAMLINE("report", "what-if", path, "--load", "nan"), 2, "--load takes");
  g_auto(TestRun) nobody = BEAMLINE("report", "what-if", path, "--instances", "nobody:4");
  g_assert_cmpint(nobody.status, !=, 0);
  assert_contains(nobody.err, "nobody");
  assert_ends(BEAMLINE("report", "what-if", test_fixture("no_timestamps_otp25.trc.xz")), 1,
              "needs every run");
}

int main(int argc, char **argv) {
  test_init(&argc, &argv);
  add_on_releases("/what-if/known-gains", (const char *[]){"system", "29", NULL}, test_known_gains);
  g_test_add_func("/what-if/one-scheduler", test_one_scheduler_gains_nothing_from_instances);
  g_test_add_func("/what-if/bystanders", test_bystanders);
  g_test_add_func("/what-if/earlier-calls", test_calls_from_before_the_recording);
  g_test_add_func("/what-if/sample", test_sample);
  g_test_add_func("/what-if/gain", test_a_finding_has_its_gain);
  g_test_add_func("/what-if/refusals", test_refusals);
  return g_test_run();
}
