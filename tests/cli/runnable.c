/* Runnable time on real VMs, against what system_profile says of the same run. */
#include "tests/support/recording.h"

#include <math.h>

/* Sixteen processes share two schedulers. Whenever all of them are alive, fourteen stand in a queue. */
static void test_saturated_node(gconstpointer release) {
  const char *erl = test_prepare_module(release, "queues");
  for (const char *const *options = (const char *[]){"", "--backend bifs", NULL}; erl && *options;
       options++) {
    g_auto(TestRun) run = record_call(erl, *options, "queues main spinners");
    g_assert_cmpfloat(query_number("SELECT 1.0 * sum(waiting_ns) / sum(end_ns - start_ns) FROM processes "
                                   "WHERE entry LIKE 'queues:%' AND end_ns"),
                      <, 0.01);
    g_assert_cmpfloat(
        query_number("SELECT sum(1.0 * (runnable + running) * duration_ns) / sum(duration_ns) "
                     "FROM concurrency WHERE from_ns >= (SELECT max(start_ns) FROM processes) AND "
                     "to_ns <= (SELECT min(end_ns) FROM processes WHERE entry LIKE 'queues:%')"),
        >, 15.8);
    g_assert_cmpfloat(query_number("SELECT count(*) FROM states WHERE cause = 'spawn'"), >=, 16);
    double preemptions = query_number("SELECT count(*) FROM states WHERE cause = 'preemption'");
    double inferred = query_number("SELECT count(*) FROM states WHERE cause = 'preemption' AND inferred");
    g_assert_cmpfloat(preemptions, >, 1000);
    /* The first run of a process that was there already has no `out` before it. */
    g_assert_true(**options ? inferred == preemptions : inferred < 50);
  }
}

/* The sum over the processes of how far one recording is from the other, as a share of the exact one. */
static double measure_error(JsonNode *exact, JsonNode *inferred) {
  g_autoptr(GHashTable) by_pid = g_hash_table_new(g_str_hash, g_str_equal);
  for (guint i = 0; i < test_count(inferred); i++)
    g_hash_table_insert(by_pid, (gpointer)test_text(test_nth(inferred, i), "pid"), test_nth(inferred, i));
  double error = 0;
  for (guint i = 0; i < test_count(exact); i++) {
    JsonObject *other = g_hash_table_lookup(by_pid, test_text(test_nth(exact, i), "pid"));
    error += fabs((double)(MAX(test_figure(test_nth(exact, i), "runnable_ns"), 0) -
                           (other ? MAX(test_figure(other, "runnable_ns"), 0) : 0)));
  }
  return error / (double)test_sum(exact, "runnable_ns");
}

static void test_trace_without_profile(gconstpointer release) {
  const char *erl = test_prepare_module(release, "queues");
  for (const char *const *workload = (const char *[]){"pool", "compiler", "mnesia", "httpd", "timers", NULL};
       erl && *workload; workload++) {
    assert_recorded(RUN(erl, "-noshell", "+S", "2:2", "-run", "queues", "trace", *workload, "scheduler_id"));
    g_autoptr(JsonNode) exact = REPORT("processes", "exact.trc");
    g_autoptr(JsonNode) inferred = REPORT("processes", "stripped.trc");
    g_test_message("%s: %.1f%%", *workload, 100 * measure_error(exact, inferred));
    g_assert_cmpfloat(measure_error(exact, inferred), <, 0.25);
  }
}

/* The program takes system_profile for itself and prints what that says, while the recorder runs as usual. */
static void test_default_against_profile(gconstpointer release) {
  const char *erl = test_prepare_module(release, "queues");
  for (const char *const *workload = (const char *[]){"spinners", "pool", "compiler", NULL}; erl && *workload;
       workload++) {
    g_autofree char *call = g_strconcat("queues profile ", *workload, NULL);
    g_auto(TestRun) run = record_call(erl, "", call);
    g_autoptr(JsonNode) profile = REPORT("processes", "profile.trc");
    g_autoptr(JsonNode) recorded = REPORT("processes", OUT);
    double error_ns = 0;
    double runnable_ns = 0;
    g_auto(GStrv) workers = g_strsplit(g_strstrip(run.out), "\n", -1);
    for (char **pid = workers; *pid; pid++) {
      JsonObject *ours = test_row(recorded, "pid", *pid);
      int64_t exact_ns =
          test_figure(test_row(profile, "pid", *pid), "active_ns") - test_figure(ours, "running_ns");
      error_ns += fabs((double)(test_figure(ours, "runnable_ns") - exact_ns));
      runnable_ns += (double)exact_ns;
    }
    g_test_message("%s: %.1f%%", *workload, 100 * error_ns / runnable_ns);
    g_assert_cmpfloat(error_ns / runnable_ns, <, 0.05);
  }
}

/* Schedulers that spin while they wait for work are not busy. */
static void test_spinning_is_not_work(void) {
  if (!test_has_two_free_cores())
    return;
  g_auto(TestRun) run =
      record_call(test_prepare_module("system", "hazards"), "--with runnable", "hazards main idle");
  g_assert_cmpfloat(
      query_number("SELECT sum(1.0 * schedulers * duration_ns) / sum(1.0 * running * duration_ns) "
                   "FROM concurrency"),
      <, 1.05);
  g_assert_null(find_finding(OUT, "cpu_starvation"));
}

int main(int argc, char **argv) {
  test_init(&argc, &argv);
  add_on_releases("/runnable/saturated-node", (const char *[]){"system", "27", "29", NULL},
                  test_saturated_node);
  add_on_releases("/runnable/default-against-profile", (const char *[]){"system", "29", NULL},
                  test_default_against_profile);
  add_on_releases("/runnable/trace-without-profile", (const char *[]){"system", "19", "29", NULL},
                  test_trace_without_profile);
  g_test_add_func("/runnable/spinning-is-not-work", test_spinning_is_not_work);
  return g_test_run();
}
