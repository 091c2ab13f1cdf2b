/* Real programs with one defect planted, which must rank first; and their healthy twins, which must stay
 * quiet. */
#include "tests/support/nodes.h"

typedef struct {
  const char *program; /* in tests/erlang/defects.erl */
  const char *kind;
  const char *subject; /* NULL for the node */
  const char *part;    /* of its message */
} Defect;

static const Defect defects[] = {
    {"serial", "serial_bottleneck", "inventory", " idled"},
    {"chain", "serial_bottleneck", "inventory", " idled"},
    {"sleepy_server", "serial_bottleneck", "inventory", " idled"},
    {"plain_messages", "serial_bottleneck", "inventory", " idled"},
    {"lock", "serial_bottleneck", "inventory", " idled"},
    {"blocking", "long_schedule", "cruncher", "without yielding"},
    {"saturation", "scheduler_saturation", NULL, "Every scheduler"},
    {"dirty_saturation", "scheduler_saturation", NULL, "Every dirty scheduler"},
    {"imbalance", "scheduler_imbalance", NULL, "Scheduler 1 of"},
    {"mailbox", "growing_backlog", "inventory", "its mailbox"},
    {"outstanding", "growing_backlog", "inventory", "its outstanding calls"},
    {"long_schedule", "long_schedule", "cruncher", "without yielding"},
    {"starvation", "cpu_starvation", NULL, "starved of CPU"},
    {"distribution", "busy_distribution", "uploader", "distribution buffer"},
    {"gc", "gc_pressure", "hoarder", "collecting garbage"},
    {"large_messages", "large_messages", "loader", "large messages"},
    {"churn", "process_churn", "defects:", "came and went"},
    {"crash_loop", "crash_loop", "connection", "econnrefused"},
    {"exceptions", "crash_loop", "defects:", "{'Elixir.KeyError',_}"},
    {"cycle", "call_cycle", "orders", "and billing"},
};

typedef struct {
  const Defect *defect;
  const char *release;
  const char *way; /* a mode of the recorder, or "dbg" */
} Case;

static const char *prepare(const char *release) {
  const char *erl = test_prepare_vm(release);
  g_autofree char *erlc = g_strconcat(erl ? erl : "", "c", NULL);
  if (erl)
    assert_ends(RUN(erlc, test_source("tests/erlang/defects.erl")), 0, "");
  return erl;
}

static JsonNode *record_findings(const Case *one, const char *erl, const char *health) {
  const char *program = one->defect->program;
  bool is_dbg = g_str_equal(one->way, "dbg");
  g_autoptr(GString) line = g_string_new(NULL);
  if (!is_dbg)
    g_string_printf(line, "%s record -f -o out --mode %s -- ", test_beamline(), one->way);
  if (g_str_equal(program, "starvation") && g_str_equal(health, "sick"))
    g_string_append_printf(line, "taskset -c %d ", sched_getcpu());
  g_string_append_printf(line, "%s -noshell +S 2:2 -pa . ", erl);
  if (g_str_equal(program, "distribution"))
    g_string_append_printf(line,
                           "-name %s@127.0.0.1 -setcookie " TEST_COOKIE " -start_epmd false -kernel "
                           "inet_dist_use_interface {127,0,0,1} ",
                           health);
  g_string_append_printf(line, "-run defects main %s %s%s", program, health, is_dbg ? " out" : "");
  g_auto(GStrv) arguments = g_strsplit(line->str, " ", -1);
  assert_ends(test_run((const char *const *)arguments, NULL), 0, "");
  return REPORT("findings", "out");
}

static char *dup_serious_kinds(JsonNode *findings) {
  GString *kinds = g_string_new(NULL);
  for (guint i = 0; i < test_count(findings); i++)
    if (!g_str_equal(test_text(test_nth(findings, i), "severity"), "info"))
      g_string_append_printf(kinds, "%s%s", kinds->len ? " " : "", test_text(test_nth(findings, i), "kind"));
  return g_string_free(kinds, FALSE);
}

/* The share of a moment that two threads get, measured apart from Beamline. */
static gpointer measure_share(gpointer share) {
  struct timespec cpu;
  int64_t start_us = g_get_monotonic_time();
  while (g_get_monotonic_time() < start_us + 300000)
    continue;
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &cpu);
  *(double *)share =
      ((double)cpu.tv_sec * 1e6 + (double)cpu.tv_nsec / 1e3) / (double)(g_get_monotonic_time() - start_us);
  return NULL;
}

/* Asked before a run, so that no result can decide it. */
static bool has_two_free_cores(void) {
  double shares[2];
  GThread *other = g_thread_new(NULL, measure_share, &shares[0]);
  g_thread_join(g_thread_new(NULL, measure_share, &shares[1]));
  g_thread_join(other);
  bool is_starved = shares[0] + shares[1] < 1.6;
  if (is_starved)
    g_test_skip("this machine has no two cores to spare");
  return !is_starved;
}

static void assert_cores_are_told(void) {
  g_auto(TestRun) run = BEAMLINE("report", "findings", "out");
  assert_contains(run.out, "schedulers, on average, which got only ");
}

static void test_defect(gconstpointer data) {
  const Case *one = data;
  const char *erl = prepare(one->release);
  if (!erl || !has_two_free_cores())
    return;
  test_start_epmd();
  g_autoptr(JsonNode) sick = record_findings(one, erl, "sick");
  g_autofree char *kinds = dup_serious_kinds(sick);
  g_assert_cmpstr(kinds, ==, one->defect->kind);
  JsonObject *first = test_nth(sick, 0);
  g_assert_true(g_str_has_prefix(test_text(first, "subject"),
                                 one->defect->subject ? one->defect->subject : test_text(first, "node")));
  assert_contains(test_text(first, "message"), one->defect->part);
  g_assert_cmpint(test_figure(first, "to_ns") - test_figure(first, "from_ns"), >, BL_SECOND_NS / 4);
  if (g_str_equal(one->defect->program, "starvation") && g_str_equal(one->way, "trace"))
    assert_cores_are_told();
  g_autoptr(JsonNode) healthy = record_findings(one, erl, "healthy");
  g_autofree char *alarms = dup_serious_kinds(healthy);
  g_assert_cmpstr(alarms, ==, "");
}

static void test_purges_fill_no_queue(void) {
  const char *erl = prepare("system");
  if (!erl || !has_two_free_cores())
    return;
  g_autoptr(JsonNode) findings =
      record_findings(&(Case){&(Defect){.program = "purges"}, "system", "trace"}, erl, "healthy");
  g_autofree char *alarms = dup_serious_kinds(findings);
  g_assert_cmpstr(alarms, ==, "");
}

static void test_idle_and_relay(void) {
  const char *erl = prepare("system");
  if (!erl)
    return;
  g_autoptr(JsonNode) idle =
      record_findings(&(Case){&(Defect){.program = "idle"}, "system", "trace"}, erl, "sick");
  g_autofree char *alarms = dup_serious_kinds(idle);
  g_assert_cmpstr(alarms, ==, "");
  json_node_unref(record_findings(&(Case){&(Defect){.program = "relay"}, "system", "trace"}, erl, "healthy"));
  g_autoptr(JsonNode) path = REPORT("critical-path", "out");
  g_assert_cmpstr(test_text(test_nth(path, 0), "name"), ==, "second");
  g_assert_cmpint(test_figure(test_nth(path, 0), "total_ns"), >=, 200000000);
  g_assert_cmpint(test_figure(test_row(path, "name", "first"), "timer_ns"), >=, 100000000);
  for (guint i = 0; i < test_count(path); i++)
    g_assert_cmpstr(test_text(test_nth(path, i), "name"), !=, "bystander");
}

static void add_cases(const char *release, const char *way, const char *programs) {
  g_auto(GStrv) wanted = programs ? g_strsplit(programs, " ", -1) : NULL;
  for (size_t i = 0; i < G_N_ELEMENTS(defects); i++) {
    g_autofree char *path = g_strdup_printf("/defects/%s/%s/%s", release, way, defects[i].program);
    if (!wanted || g_strv_contains((const char *const *)wanted, defects[i].program))
      g_test_add_data_func_full(path, g_memdup2(&(Case){&defects[i], release, way}, sizeof(Case)),
                                test_defect, g_free);
  }
}

int main(int argc, char **argv) {
  test_init(&argc, &argv);
  add_cases("system", "trace", NULL);
  add_cases("system", "dbg", "chain saturation starvation large_messages exceptions");
  add_cases("system", "sample", "saturation mailbox");
  add_cases("29", "trace", "sleepy_server distribution cycle");
  g_test_add_func("/defects/idle-and-relay", test_idle_and_relay);
  g_test_add_func("/defects/purges", test_purges_fill_no_queue);
  return g_test_run();
}
