/* Each detector on a built recording of one second that has its fault, and on a twin that has not. */
#include "core/features/code/libraries.h"
#include "core/features/registry.h"
#include "core/findings/findings.h"
#include "tests/support/sketch.h"

enum { SCHEDULERS = 4, DURATION_MS = 1000 };

/* The caller runs for 0.01 ms before and after. */
static void call(TestSketch *sketch, uint32_t caller, uint32_t server, double sent_ms, double from_ms,
                 double to_ms) {
  sketch_run(sketch, (SketchRun){caller, sent_ms - 0.01, sent_ms + 0.001, 2, .where = "gen:do_call"});
  sketch_message(sketch, (SketchMessage){caller, server, sent_ms, from_ms + 0.001, "call get",
                                         .role = BL_ROLE_GEN_CALL});
  sketch_run(sketch, (SketchRun){server, from_ms, to_ms + 0.001, .where = "gen_server:loop"});
  sketch_message(sketch,
                 (SketchMessage){server, caller, to_ms, to_ms + 0.011, "reply", .role = BL_ROLE_REPLY});
  sketch_run(sketch, (SketchRun){caller, to_ms + 0.01, to_ms + 0.02, 2, .then = BL_OUT_RUNNABLE});
}

/* Eight clients keep it busy, or call it now and then. */
static void build_serial(TestSketch *sketch, bool is_sick) {
  uint32_t server = sketch_process(sketch, "culprit", "server:init");
  for (int client = 0; client < 8; client++) {
    uint32_t process = sketch_process(sketch, NULL, "client:run");
    for (int ms = 8 + client; ms < DURATION_MS - 8; ms += 8)
      call(sketch, process, server, is_sick ? ms - 6.9 : ms - 0.01, ms, ms + (is_sick ? 0.95 : 0.1));
  }
}

static void build_cycle(TestSketch *sketch, bool is_sick) {
  uint32_t one = sketch_process(sketch, "culprit", "a:init");
  uint32_t other = sketch_process(sketch, "other", "b:init");
  sketch_run(sketch, (SketchRun){one, 100, 101, .where = "gen:do_call"});
  sketch_message(sketch, (SketchMessage){one, other, 100.5, 102.1, "call get", .role = BL_ROLE_GEN_CALL});
  sketch_run(sketch, (SketchRun){other, 102, 103, .where = "gen:do_call"});
  sketch_message(sketch, (SketchMessage){other, one, 102.5, 104.01, "call put",
                                         .role = is_sick ? BL_ROLE_GEN_CALL : BL_ROLE_REPLY});
  sketch_run(sketch, (SketchRun){one, 104, 104.02, .where = "gen:do_call"});
}

/* Each scheduler that is used takes turns among so many processes. */
static void spin(TestSketch *sketch, uint16_t schedulers, int each) {
  for (uint16_t scheduler = 1; scheduler <= schedulers; scheduler++) {
    for (int i = 0; i < each; i++) {
      uint32_t process = sketch_process(sketch, NULL, "worker:spin");
      for (int ms = i; ms < DURATION_MS; ms += each)
        sketch_run(sketch, (SketchRun){process, ms, ms + 0.99, scheduler, .then = BL_OUT_RUNNABLE});
    }
  }
}

static void build_saturation(TestSketch *sketch, bool is_sick) {
  spin(sketch, SCHEDULERS, is_sick ? 6 : 1);
}

static void build_imbalance(TestSketch *sketch, bool is_sick) {
  spin(sketch, is_sick ? 1 : SCHEDULERS, is_sick ? SCHEDULERS : 1);
}

static void build_starvation(TestSketch *sketch, bool is_sick) {
  spin(sketch, SCHEDULERS, 1);
  sketch_series(sketch, BL_METRIC_SCHEDULERS_BUSY, "", 4, 4);
  sketch_series(sketch, BL_METRIC_CPU_TIME, "", is_sick ? 1 : 4, is_sick ? 1 : 4);
}

static void build_long_schedule(TestSketch *sketch, bool is_sick) {
  uint32_t process = sketch_process(sketch, "culprit", "hash:run");
  for (int ms = 0; ms < DURATION_MS; ms += is_sick ? 250 : 1)
    sketch_run(sketch, (SketchRun){process, ms, .to_ms = ms + (is_sick ? 200 : 0.8)});
}

static void build_gc(TestSketch *sketch, bool is_sick) {
  uint32_t process = sketch_process(sketch, "culprit", "cache:init");
  for (int ms = 0; ms < DURATION_MS; ms++) {
    sketch_run(sketch, (SketchRun){process, ms, .to_ms = ms + 0.9});
    sketch_gc(sketch, process, ms + 0.1, ms + (is_sick ? 0.7 : 0.15));
  }
}

static void build_large_messages(TestSketch *sketch, bool is_sick) {
  uint32_t sender = sketch_process(sketch, "culprit", "feed:init");
  uint32_t receiver = sketch_process(sketch, "sink", "sink:init");
  for (int ms = 0; ms < DURATION_MS; ms += 2) {
    sketch_run(sketch, (SketchRun){sender, ms, .to_ms = ms + 1});
    sketch_message(sketch, (SketchMessage){sender, receiver, ms + 0.9, ms + 1.15, "{state,_}",
                                           .size = is_sick ? 1000000 : 100});
    sketch_run(sketch, (SketchRun){receiver, ms + 1.1, ms + 1.2, .scheduler = 2});
  }
}

static void build_backlog(TestSketch *sketch, bool is_sick) {
  sketch_process(sketch, "culprit", "log:init");
  sketch_series(sketch, BL_METRIC_MAILBOX, "culprit <0.1.0>", 10, is_sick ? 5000 : 20);
}

static void build_distribution(TestSketch *sketch, bool is_sick) {
  sketch_process(sketch, "sender", "feed:init");
  sketch_series(sketch, BL_METRIC_DISTRIBUTION_LIMIT, "", 1e6, 1e6);
  sketch_series(sketch, BL_METRIC_DISTRIBUTION_QUEUE, "db@host", is_sick ? 2e6 : 1e3, is_sick ? 2e6 : 1e5);
}

static void spawn_children(TestSketch *sketch, int count, double life_ms, const char *reason) {
  uint32_t parent = sketch_process(sketch, "sup", "sup:init");
  for (int i = 0; i < count; i++) {
    double at_ms = (double)i * DURATION_MS / count;
    uint32_t child = sketch_spawn(sketch, parent, "job:run", at_ms);
    sketch_run(sketch, (SketchRun){child, at_ms + life_ms - 0.018, .to_ms = at_ms + life_ms});
    sketch_exit(sketch, child, at_ms + life_ms, reason);
  }
}

static void build_churn(TestSketch *sketch, bool is_sick) {
  spawn_children(sketch, is_sick ? 20000 : 100, 0.02, "normal");
}

static void build_crash_loop(TestSketch *sketch, bool is_sick) {
  spawn_children(sketch, 20, 40, is_sick ? "{badarg,_}" : "normal");
}

static uint32_t compute(TestSketch *sketch, const char *stack) {
  uint32_t process = sketch_process(sketch, "culprit", "cart:init");
  for (int ms = 0; ms < DURATION_MS; ms++)
    sketch_run(sketch, (SketchRun){process, ms, .to_ms = ms + 0.9});
  sketch_samples(sketch, process, BL_CPU_PROFILE, stack, 0, 900);
  return process;
}

static void build_hot_function(TestSketch *sketch, bool is_sick) {
  compute(sketch, is_sick ? "lists:keyfind cart:find" : "cart:total");
}

static void build_contention(TestSketch *sketch, bool is_sick) {
  compute(sketch, is_sick ? BL_LOCK_FRAME " ets:insert cart:add" : "cart:add");
}

static void build_selective_receive(TestSketch *sketch, bool is_sick) {
  compute(sketch, is_sick ? BL_SKIPPING_FRAME " cart:await" : "cart:await");
}

/* Four take turns at one connection. The twin's four wait for jobs that another process brings. */
static void build_pool(TestSketch *sketch, bool is_sick) {
  uint32_t pool = sketch_process(sketch, "culprit", "pool:init");
  uint32_t producer = sketch_process(sketch, "producer", "feed:init");
  for (int user = 0; user < 4; user++) {
    uint32_t process = sketch_process(sketch, NULL, "client:run");
    for (int ms = 40 + 10 * user; ms < DURATION_MS - 20; ms += 40) {
      sketch_run(sketch, (SketchRun){process, ms - 29, ms - 28.9, 2, .where = "gen:do_call"});
      sketch_message(sketch, (SketchMessage){process, pool, ms - 28.95, ms - 28.75, "call checkout",
                                             .role = BL_ROLE_GEN_CALL});
      sketch_run(sketch, (SketchRun){pool, ms - 28.8, ms - 28.7, .where = "gen_server:loop"});
      sketch_run(sketch, (SketchRun){pool, ms, ms + 0.1, .where = "gen_server:loop"});
      sketch_message(sketch,
                     (SketchMessage){pool, process, ms + 0.08, ms + 0.25, "reply", .role = BL_ROLE_REPLY});
      sketch_run(sketch, (SketchRun){process, ms + 0.2, ms + 0.3, 2, .where = "db:query"});
      sketch_run(sketch,
                 (SketchRun){is_sick ? process : producer, ms + 9.8, ms + 9.9, 2, .where = "client:think"});
      sketch_message(sketch, (SketchMessage){is_sick ? process : producer, pool, ms + 9.85, ms + 10.02,
                                             .label = "cast put"});
    }
  }
}

static void build_polling(TestSketch *sketch, bool is_sick) {
  for (int i = 0; i < 8; i++)
    sketch_samples(sketch, sketch_process(sketch, NULL, "client:run"), BL_BLOCKED_PROFILE,
                   is_sick ? "timer:sleep stock:retry client:run" : "timer:sleep client:run", 0, DURATION_MS);
}

static void build_slow_peer(TestSketch *sketch, bool is_sick) {
  uint32_t process = sketch_process(sketch, "culprit", "client:run");
  uint32_t port = sketch_port(sketch, process, "tcp_inet");
  for (int ms = 1; ms < DURATION_MS - 50; ms += 50) {
    double answer_ms = ms + (is_sick ? 45 : 2);
    sketch_run(sketch, (SketchRun){process, ms, ms + 0.1, .where = "prim_inet:recv0"});
    sketch_message(sketch, (SketchMessage){process, port, ms + 0.04, ms + 0.05, .label = "{_,{command,_}}"});
    sketch_message(
        sketch, (SketchMessage){port, process, answer_ms, answer_ms + 0.15, .label = "{inet_async,_,_,_}"});
    sketch_run(sketch, (SketchRun){process, answer_ms + 0.1, answer_ms + 0.2, .where = "client:think"});
  }
}

static void build_growth(TestSketch *sketch, bool is_sick) {
  sketch_heap(sketch, sketch_process(sketch, "culprit", "cache:init"), is_sick ? 1e6 : 4e7, 4.1e7);
}

static void build_leak(TestSketch *sketch, bool is_sick) {
  uint32_t parent = sketch_process(sketch, "sup", "sup:init");
  for (int ms = 1; ms < DURATION_MS; ms++) {
    uint32_t child = sketch_spawn(sketch, parent, "job:run", ms);
    if (!is_sick && ms + 150 < DURATION_MS)
      sketch_exit(sketch, child, ms + 150, "normal");
  }
}

/* One call in forty takes 60 ms, and the others 0.05. */
static void build_tail(TestSketch *sketch, bool is_sick) {
  uint32_t server = sketch_process(sketch, "culprit", "server:init");
  uint32_t client = sketch_process(sketch, NULL, "client:run");
  for (int round = 0; round < 5; round++) {
    for (int i = 0; i < 40; i++)
      call(sketch, client, server, 200 * round + i + 1, 200 * round + i + 1.005, 200 * round + i + 1.05);
    double ms = 200 * round + 50;
    sketch_run(sketch, (SketchRun){client, ms - 0.01, ms + 0.001, 2, .where = "gen:do_call"});
    sketch_message(sketch,
                   (SketchMessage){client, server, ms, ms + 0.011, "call get", .role = BL_ROLE_GEN_CALL});
    sketch_run(sketch, (SketchRun){server, ms + 0.01, ms + 0.02, .where = "timer:sleep"});
    ms += is_sick ? 60 : 0.1;
    sketch_run(sketch, (SketchRun){server, ms, ms + 0.02, .where = "gen_server:loop"});
    sketch_message(sketch,
                   (SketchMessage){server, client, ms + 0.01, ms + 0.031, "reply", .role = BL_ROLE_REPLY});
    sketch_run(sketch, (SketchRun){client, ms + 0.03, ms + 0.04, 2, .where = "client:think"});
  }
}

typedef struct {
  const char *kind;
  void (*build)(TestSketch *sketch, bool is_sick);
  const char *subject;
  const char *part; /* of its message */
} Case;

static const Case cases[] = {
    {"serial_bottleneck", build_serial, "culprit", "for 985 ms, 7.8"},
    {"call_cycle", build_cycle, "culprit", "and other <0.2.0> waited for each other"},
    {"scheduler_saturation", build_saturation, "app@host", "20 processes stood"},
    {"scheduler_imbalance", build_imbalance, "app@host", "Scheduler 1 of app@host had 3."},
    {"cpu_starvation", build_starvation, "app@host", "wanted 4 cores, and the VM got 1"},
    {"long_schedule", build_long_schedule, "culprit", "up to 200 ms without yielding, 4 times"},
    {"gc_pressure", build_gc, "culprit", "67% of its running time"},
    {"large_messages", build_large_messages, "culprit", "500.0 MB in 500 large messages"},
    {"growing_backlog", build_backlog, "culprit", "its mailbox kept growing"},
    {"busy_distribution", build_distribution, "app@host", "to db@host was full"},
    {"process_churn", build_churn, "job:run/1", "20,000 processes"},
    {"crash_loop", build_crash_loop, "job:run/1", "crashed 20 times"},
    {"hot_function", build_hot_function, "cart:find/1", "lists:keyfind/1 in cart:find/1 took 100%"},
    {"lock_contention", build_contention, "cart:add/1", "mostly for ets:insert/1 in cart:add/1"},
    {"selective_receive", build_selective_receive, "culprit", "in a receive in cart:await/1"},
    {"pool_exhausted", build_pool, "culprit", "is exhausted"},
    {"polling", build_polling, "stock:retry/1", "(8 processes) spent 100%"},
    {"slow_peer", build_slow_peer, "culprit", "for each answer from a port of tcp_inet"},
    {"memory_growth", build_growth, "culprit", "40.0 MB a second"},
    {"process_leak", build_leak, "job:run/1", "pile up"},
    {"tail_latency", build_tail, "culprit: call get",
     "spent by culprit waiting for a timer in timer:sleep/1"},
};

static void test_detector(gconstpointer data) {
  const Case *one = data;
  for (int is_sick = 0; is_sick <= 1; is_sick++) {
    TestSketch *sketch = sketch_new(SCHEDULERS, DURATION_MS);
    one->build(sketch, is_sick);
    g_auto(TestRecording) test = sketch_finish(sketch);
    g_autoptr(BlFindings) findings = bl_findings_find(test.reader, test.actor_list, BL_SPAN_ALL);
    g_test_message("%s", bl_findings_verdict(findings));
    g_assert_cmpuint(findings->serious, ==, is_sick);
    if (!is_sick)
      continue;
    const BlFinding *finding = bl_findings_get(findings, 0);
    g_assert_cmpstr(finding->detector->kind, ==, one->kind);
    g_assert_cmpstr(finding->subject, ==, one->subject);
    assert_contains(finding->message, one->part);
  }
}

/* Twelve retry for 100 ms. With `lasts`, one of them then sleeps on to the end. */
static void test_polling_for_a_while(gconstpointer lasts) {
  TestSketch *sketch = sketch_new(SCHEDULERS, DURATION_MS);
  uint32_t parent = sketch_process(sketch, "sup", "sup:init");
  for (int i = 0; i < 12; i++) {
    uint32_t client = sketch_spawn(sketch, parent, "client:run", 1);
    double end_ms = lasts && i == 0 ? DURATION_MS - 1 : 101;
    sketch_samples(sketch, client, BL_BLOCKED_PROFILE, "timer:sleep stock:retry client:run", 2, end_ms);
    sketch_exit(sketch, client, end_ms, "normal");
  }
  g_auto(TestRecording) test = sketch_finish(sketch);
  g_autoptr(BlFindings) findings = bl_findings_find(test.reader, test.actor_list, BL_SPAN_ALL);
  g_assert_cmpuint(findings->serious, ==, lasts != NULL);
  const BlFinding *finding = bl_findings_get(findings, 0);
  g_assert_cmpstr(finding->detector->kind, ==, "polling");
  g_assert_cmpfloat_with_epsilon((double)finding->cost_ns, lasts ? 1e9 : 1e8, 3e7);
}

/* The digits are how many of twelve are elsewhere, in one round of samples after the other. Only chance
 * leaves none there. */
static void test_polling_by_who_is_elsewhere(gconstpointer data) {
  enum { CLIENTS = 12, ROUND_MS = 6 };
  const char *counts = data;
  TestSketch *sketch = sketch_new(SCHEDULERS, DURATION_MS);
  for (int i = 0; i < CLIENTS; i++) {
    uint32_t client = sketch_process(sketch, NULL, "client:run");
    for (int round = 0; round < DURATION_MS / ROUND_MS; round++)
      if ((i + round) % CLIENTS >= counts[(size_t)round % strlen(counts)] - '0')
        sketch_samples(sketch, client, BL_BLOCKED_PROFILE, "timer:sleep stock:enter client:run",
                       round * ROUND_MS, round * ROUND_MS + 4);
  }
  g_auto(TestRecording) test = sketch_finish(sketch);
  g_autoptr(BlFindings) findings = bl_findings_find(test.reader, test.actor_list, BL_SPAN_ALL);
  g_assert_cmpuint(findings->serious, ==, !strchr(counts, '0'));
}

/* So that no detector is without a case, and each cause is judged before its symptoms. Those of crash dumps
 * have theirs in cli/crash-dumps.c. */
static void test_all_are_ranked_and_tested(void) {
  const BlDetector *const *detectors = bl_all_detectors();
  size_t of_recordings = 0;
  for (size_t i = 0; detectors[i]; i++)
    of_recordings += !detectors[i]->is_of_dumps;
  g_assert_cmpuint(of_recordings, ==, G_N_ELEMENTS(cases));
  for (size_t cause = 0; detectors[cause]; cause++)
    for (size_t earlier = 0; detectors[cause]->symptoms && earlier < cause; earlier++)
      g_assert_null(strstr(detectors[cause]->symptoms, detectors[earlier]->kind));
}

int main(int argc, char **argv) {
  test_init(&argc, &argv);
  for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
    g_autofree char *path = g_strconcat("/detectors/", cases[i].kind, NULL);
    g_test_add_data_func(path, &cases[i], test_detector);
  }
  g_test_add_data_func("/detectors/polling-for-a-while", NULL, test_polling_for_a_while);
  g_test_add_data_func("/detectors/polling-with-a-straggler", "lasts", test_polling_for_a_while);
  g_test_add_data_func("/detectors/polling-for-a-lock", "1121131212", test_polling_by_who_is_elsewhere);
  g_test_add_data_func("/detectors/pacing-by-chance", "1021131012", test_polling_by_who_is_elsewhere);
  g_test_add_func("/detectors/all-are-ranked-and-tested", test_all_are_ranked_and_tested);
  return g_test_run();
}
