/* Real programs with one defect planted, which must rank first; and their healthy twins, which must stay
 * quiet. */
#include "tests/support/recording.h"

typedef struct {
  const char *program;
  const char *kind;
  const char *subject; /* NULL for the node */
  const char *part;    /* of its message */
  const char *module;  /* in tests/erlang */
} Defect;

static const Defect defects[] = {
    {"serial", "serial_bottleneck", "inventory", " idled", "defects"},
    {"chain", "serial_bottleneck", "inventory", " idled", "defects"},
    {"sleepy_server", "serial_bottleneck", "inventory", " idled", "defects"},
    {"plain_messages", "serial_bottleneck", "inventory", " idled", "defects"},
    {"lock", "pool_exhausted", "inventory", "to be handed something", "defects"},
    {"blocking", "long_schedule", "cruncher", "without yielding", "defects"},
    {"saturation", "scheduler_saturation", NULL, "Every scheduler", "defects"},
    {"dirty_saturation", "scheduler_saturation", NULL, "Every dirty scheduler", "defects"},
    {"imbalance", "scheduler_imbalance", NULL, "Scheduler 1 of", "defects"},
    {"mailbox", "growing_backlog", "inventory", "its mailbox", "defects"},
    {"outstanding", "growing_backlog", "inventory", "its outstanding calls", "defects"},
    {"long_schedule", "long_schedule", "cruncher", "without yielding", "defects"},
    {"starvation", "cpu_starvation", NULL, "starved of CPU", "defects"},
    {"distribution", "busy_distribution", "uploader", "distribution buffer", "defects"},
    {"gc", "gc_pressure", "hoarder", "collecting garbage", "defects"},
    {"large_messages", "large_messages", "loader", "large messages", "defects"},
    {"churn", "process_churn", "defects:", "came and went", "defects"},
    {"crash_loop", "crash_loop", "connection", "econnrefused", "defects"},
    {"exceptions", "crash_loop", "defects:", "{'KeyError',_}", "defects"},
    {"cycle", "call_cycle", "orders", "and billing", "defects"},
    {"list_look_up", "hot_function", "code_defects:price/3", "lists:keyfind/3", "code_defects"},
    {"table_dump", "hot_function", "code_defects:count_sessions/2", "ets:", "code_defects"},
    {"priority_receive", "selective_receive", "dispatcher", "code_defects:dispatch/1", "code_defects"},
    {"stray_replies", "selective_receive", "dispatcher", "code_defects:ping/1", "code_defects"},
    {"small_pool", "pool_exhausted", "pool", "is exhausted", "code_defects"},
    {"pool_per_request", "pool_exhausted", "pool", "is exhausted", "code_defects"},
    {"table_lock", "polling", "code_defects:enter/2", "sleeping between tries", "code_defects"},
    {"global_lock", "polling", "code_defects:", "global:trans", "code_defects"},
    {"slow_socket", "slow_peer", "code_defects:fetch/1", "from 127.0.0.1:", "code_defects"},
    {"slow_provider", "slow_peer", "code_defects:fetch/1", "from 127.0.0.1:", "code_defects"},
    {"slow_program", "slow_peer", "code_defects:fetch/2", "a port of /bin/sh", "code_defects"},
    {"history", "memory_growth", "keeper", "keeps growing in keeper", "memory_defects"},
    {"slices", "memory_growth", "keeper", "the binaries of keeper", "memory_defects"},
    {"table", "memory_growth", "keeper", "the table keeper", "memory_defects"},
    {"atoms", "memory_growth", "atoms", "atoms keeps growing", "memory_defects"},
    {"orphans", "process_leak", "memory_defects:", "memory_defects:await_owner/1", "memory_defects"},
    {"sockets", "process_leak", "keeper", "Ports (udp_inet)", "memory_defects"},
    {"stuck_server", "growing_backlog", "keeper", "50,000", "memory_defects"},
    {"slow_logger", "growing_backlog", "keeper", "kept growing", "memory_defects"},
};

typedef struct {
  const Defect *defect;
  const char *release;
  const char *way; /* a mode of the recorder, "dbg", "attached" or "bursts" */
} Case;

static const char *prepare(const char *release) {
  const char *erl = test_prepare_vm(release);
  for (const char *const *module = (const char *[]){"defects", "code_defects", "memory_defects", NULL};
       erl && *module; module++)
    test_compile(erl, *module);
  return erl;
}

/* These programs make too few events to pass the usual budget, and some too few to pass the least. */
static JsonNode *attach(const Case *one, const char *erl, const char *health) {
  bool has_bursts = g_str_equal(one->way, "bursts");
  g_autoptr(TestNode) node = test_node_start(erl, "-name " A);
  g_autofree char *start = g_strdup_printf("exit(whereis(customer), kill), defects:start(%s, %s, %s)",
                                           one->defect->module, one->defect->program, health);
  test_node_ask(node, start);
  if (has_bursts)
    test_node_ask(node, "spawn(defects, chatter, [])");
  assert_ends(RECORD("--node", A, "--duration", "2s", has_bursts ? "--budget=1" : NULL), 0, "saved");
  g_assert_true(!has_bursts || g_str_equal(health, "healthy") ||
                query_number("SELECT count(*) FROM pauses") > 0);
  return REPORT("findings", OUT);
}

static JsonNode *record_findings(const Case *one, const char *erl, const char *health) {
  if (g_str_equal(one->way, "attached") || g_str_equal(one->way, "bursts"))
    return attach(one, erl, health);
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
  g_string_append_printf(line, "-run defects main %s %s %s%s", one->defect->module, program, health,
                         is_dbg ? " out" : "");
  g_auto(GStrv) arguments = g_strsplit(line->str, " ", -1);
  assert_ends(test_run((const char *const *)arguments, NULL), 0, "");
  return REPORT("findings", "out");
}

static void assert_cores_are_told(void) {
  g_auto(TestRun) run = BEAMLINE("report", "findings", "out");
  assert_contains(run.out, "schedulers, on average, which got only ");
}

static void test_defect(gconstpointer data) {
  const Case *one = data;
  const char *erl = prepare(one->release);
  if (!erl || !test_has_two_free_cores())
    return;
  test_start_epmd();
  g_autoptr(JsonNode) sick = record_findings(one, erl, "sick");
  g_autofree char *kinds = dup_serious_kinds(sick);
  g_assert_cmpstr(kinds, ==, one->defect->kind);
  JsonObject *first = test_nth(sick, 0);
  g_assert_true(g_str_has_prefix(test_text(first, "subject"),
                                 one->defect->subject ? one->defect->subject : test_text(first, "node")));
  /* A burst sees few calls end, so there the mailbox tells. */
  bool is_by_mailbox = g_str_equal(one->way, "bursts") && g_str_equal(one->defect->program, "outstanding");
  assert_contains(test_text(first, "message"), is_by_mailbox ? "its mailbox" : one->defect->part);
  g_assert_cmpint(test_figure(first, "to_ns") - test_figure(first, "from_ns"), >, BL_SECOND_NS / 4);
  if (g_str_equal(one->defect->program, "starvation") && g_str_equal(one->way, "trace"))
    assert_cores_are_told();
  g_autoptr(JsonNode) healthy = record_findings(one, erl, "healthy");
  g_autofree char *alarms = dup_serious_kinds(healthy);
  g_assert_cmpstr(alarms, ==, "");
}

static void test_purges_fill_no_queue(void) {
  const char *erl = prepare("system");
  if (!erl || !test_has_two_free_cores())
    return;
  g_autoptr(JsonNode) findings =
      record_findings(&(Case){&(Defect){"purges", .module = "defects"}, "system", "trace"}, erl, "healthy");
  g_autofree char *alarms = dup_serious_kinds(findings);
  g_assert_cmpstr(alarms, ==, "");
}

static void test_idle_and_relay(void) {
  const char *erl = prepare("system");
  if (!erl)
    return;
  g_autoptr(JsonNode) idle =
      record_findings(&(Case){&(Defect){"idle", .module = "defects"}, "system", "trace"}, erl, "sick");
  g_autofree char *alarms = dup_serious_kinds(idle);
  g_assert_cmpstr(alarms, ==, "");
  json_node_unref(
      record_findings(&(Case){&(Defect){"relay", .module = "defects"}, "system", "trace"}, erl, "healthy"));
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
  add_cases(
      "system", "trace",
      g_test_slow()
          ? NULL
          : "serial saturation imbalance mailbox long_schedule starvation distribution gc large_messages "
            "churn crash_loop cycle list_look_up priority_receive small_pool table_lock slow_socket history "
            "orphans");
  if (g_test_slow()) {
    add_cases("system", "dbg", "chain saturation starvation large_messages exceptions");
    add_cases("system", "sample", "saturation mailbox list_look_up table");
    add_cases("system", "attached", "plain_messages lock cycle small_pool orphans sockets");
    add_cases("system", "bursts",
              "serial lock blocking mailbox outstanding gc crash_loop small_pool sockets");
  }
  add_cases("29", "trace", "sleepy_server distribution cycle table_dump stray_replies slices slow_socket");
  g_test_add_func("/defects/idle-and-relay", test_idle_and_relay);
  g_test_add_func("/defects/purges", test_purges_fill_no_queue);
  return g_test_run();
}
