/* Replays of built recordings, whose outcome under each change can be worked out by hand. */
#include "core/features/what-if/prediction.h"
#include "tests/support/sketch.h"

enum { DURATION_MS = 1000 };

static BlBaseline *replay_all(const TestRecording *test) {
  return bl_baseline_new(test->reader, test->actor_list, bl_recording_axis(test->recording));
}

static BlPrediction predict(const TestRecording *test, const BlBaseline *baseline, BlIfKind kind,
                            const char *text) {
  BlWhatIf what_if = {0};
  BlPrediction prediction;
  g_autoptr(GError) error = NULL;
  g_assert_cmpstr(baseline->obstacle, ==, NULL);
  g_assert_true(bl_what_if_add(&what_if, kind, text, NULL));
  bl_predict(baseline, test->reader, &what_if, &prediction, &error);
  g_assert_no_error(error);
  return prediction;
}

#define assert_speedup(prediction, expected)                                                                 \
  g_assert_cmpfloat_with_epsilon((prediction).speedup, expected, 0.04 * (expected))

/* Six processes take turns on two schedulers. */
static void test_schedulers(void) {
  TestSketch *sketch = sketch_new(2, DURATION_MS);
  for (int i = 0; i < 6; i++) {
    uint32_t process = sketch_process(sketch, NULL, "worker:spin");
    for (int ms = i % 3; ms < DURATION_MS; ms += 3)
      sketch_run(sketch, (SketchRun){process, ms, ms + 0.999, 1 + i / 3, .then = BL_OUT_RUNNABLE});
  }
  g_auto(TestRecording) test = sketch_finish(sketch);
  g_autoptr(BlBaseline) baseline = replay_all(&test);
  assert_speedup(predict(&test, baseline, BL_IF_SCHEDULERS, "1"), 0.5);
  BlPrediction four = predict(&test, baseline, BL_IF_SCHEDULERS, "4");
  assert_speedup(four, 2);
  g_assert_cmpstr(four.limit, ==, "schedulers");
  BlPrediction many = predict(&test, baseline, BL_IF_SCHEDULERS, "256");
  assert_speedup(many, 3);
  g_assert_cmpstr(many.limit, ==, "worker:spin/1");
  BlPrediction again = predict(&test, baseline, BL_IF_SCHEDULERS, "256");
  g_assert_cmpint(again.duration_ns, ==, many.duration_ns);
  g_assert_cmpmem(again.replay.running, sizeof again.replay.running, many.replay.running,
                  sizeof many.replay.running);
}

/* Eight clients each call again as soon as they are answered. A call takes the server 1 ms. Beside them a
 * process that nobody waits for runs for the first tenth of the time. */
static TestSketch *sketch_server(void) {
  enum { CLIENTS = 8 };
  TestSketch *sketch = sketch_new(8, DURATION_MS);
  uint32_t server = sketch_process(sketch, "price_server", "prices:init");
  uint32_t auditor = sketch_process(sketch, "auditor", "audit:run");
  sketch_run(sketch, (SketchRun){auditor, 0, DURATION_MS / 10.0, 3, .where = "audit:run"});
  sketch_run(sketch, (SketchRun){server, 0.1, DURATION_MS - 7.9, .where = "gen_server:loop"});
  for (int client = 0; client < CLIENTS; client++) {
    uint32_t process = sketch_process(sketch, NULL, "client:run");
    double sent_ms = 0.005 + 0.01 * client;
    sketch_run(sketch, (SketchRun){process, sent_ms - 0.004, sent_ms + 0.001, 2, .where = "gen:do_call"});
    for (int ms = client; ms < DURATION_MS - CLIENTS; ms += CLIENTS) {
      sketch_message(sketch, (SketchMessage){process, server, sent_ms, ms + 0.101, "call get",
                                             .role = BL_ROLE_GEN_CALL});
      sketch_message(
          sketch, (SketchMessage){server, process, ms + 1.099, ms + 1.101, "reply", .role = BL_ROLE_REPLY});
      sketch_run(sketch, (SketchRun){process, ms + 1.1, ms + 1.105, 2, .where = "gen:do_call"});
      sent_ms = ms + 1.104;
    }
  }
  return sketch;
}

static void test_server(void) {
  g_auto(TestRecording) test = sketch_finish(sketch_server());
  g_autoptr(BlBaseline) baseline = replay_all(&test);
  BlPrediction wider = predict(&test, baseline, BL_IF_SCHEDULERS, "64");
  assert_speedup(wider, 1);
  g_assert_cmpstr(wider.limit, ==, "price_server");
  g_assert_cmpfloat_with_epsilon(wider.replay.latency.p50_ns, 8e6, 0.4e6);
  BlPrediction four = predict(&test, baseline, BL_IF_INSTANCES, "price_server:4");
  assert_speedup(four, 4);
  g_assert_cmpfloat_with_epsilon(four.replay.latency.p50_ns, 2e6, 0.1e6);
  assert_speedup(predict(&test, baseline, BL_IF_FASTER, "price_server:2,5"), 2.5);
  assert_speedup(predict(&test, baseline, BL_IF_FASTER, "auditor:10"), 1);
  BlPrediction busier = predict(&test, baseline, BL_IF_LOAD, "2x");
  assert_speedup(busier, 1);
  g_assert_cmpfloat_with_epsilon(busier.replay.latency.p50_ns, 16e6, 1e6);
}

/* It is woken by a timer, and works for 30 ms just before the end. */
static double predict_beside_late_work(const char *name, bool exits) {
  TestSketch *sketch = sketch_server();
  uint32_t process = sketch_process(sketch, name, "supervisor:init");
  sketch_message(sketch, (SketchMessage){0, process, 0, 950.001, "timeout", .role = BL_ROLE_TIMER});
  sketch_run(sketch, (SketchRun){process, 950, 980, 4, .where = "gen_server:loop"});
  if (exits)
    sketch_exit(sketch, process, 979.999, "normal");
  g_auto(TestRecording) test = sketch_finish(sketch);
  g_autoptr(BlBaseline) baseline = replay_all(&test);
  return predict(&test, baseline, BL_IF_INSTANCES, "price_server:4").speedup;
}

static void test_bystanders(void) {
  g_assert_cmpfloat_with_epsilon(predict_beside_late_work("kernel_safe_sup", false), 4, 0.16);
  g_assert_cmpfloat_with_epsilon(predict_beside_late_work("shop_sup", false), 4, 0.16);
  g_assert_cmpfloat_with_epsilon(predict_beside_late_work("last_job", true), 1, 0.04);
}

static void test_best_change(void) {
  g_auto(TestRecording) test = sketch_finish(sketch_server());
  g_autoptr(BlBaseline) baseline = replay_all(&test);
  g_autoptr(GArray) best = bl_predict_best_changes(baseline, test.reader);
  g_autofree char *options = bl_what_if_dup_options(&g_array_index(best, BlPrediction, 0).what_if);
  g_assert_cmpstr(options, ==, "--instances price_server:4");
  assert_speedup(g_array_index(best, BlPrediction, best->len - 1), 1);
}

/* Two processes take turns on four schedulers, for no cause that was recorded. */
static void test_declines_what_it_cannot_repeat(void) {
  TestSketch *sketch = sketch_new(4, DURATION_MS);
  for (int i = 0; i < 2; i++) {
    uint32_t process = sketch_process(sketch, NULL, "worker:spin");
    for (int ms = i; ms < DURATION_MS; ms += 2)
      sketch_run(sketch, (SketchRun){process, ms, ms + (ms < 100 ? 0.999 : 0.1), .then = BL_OUT_RUNNABLE});
    sketch_run(sketch,
               (SketchRun){sketch_process(sketch, NULL, "idle:run"), 0, 0.01, 2, .where = "idle:run"});
  }
  g_auto(TestRecording) test = sketch_finish(sketch);
  g_autoptr(BlBaseline) baseline = replay_all(&test);
  assert_contains(baseline->obstacle, "It has to come within 10%");
}

/* Two pairs play ping-pong on one scheduler, with so many microseconds of work for each message. */
static BlPrediction predict_ping_pong(double work_us, char **sentence) {
  enum { TURNS = 8000 };
  double step_ms = work_us / 1000;
  TestSketch *sketch = sketch_new(1, TURNS * step_ms);
  uint32_t players[4];
  for (int i = 0; i < 4; i++)
    players[i] = sketch_process(sketch, NULL, "player:loop");
  for (int turn = 0; turn < TURNS; turn++) {
    sketch_run(sketch,
               (SketchRun){players[turn % 4], turn * step_ms, (turn + 0.999) * step_ms, .scheduler = 1});
    if (turn + 2 < TURNS)
      sketch_message(sketch,
                     (SketchMessage){players[turn % 4], players[(turn + 2) % 4], (turn + 0.99) * step_ms,
                                     (turn + 2.01) * step_ms, "ball", .role = BL_ROLE_PLAIN});
  }
  g_auto(TestRecording) test = sketch_finish(sketch);
  g_autoptr(BlBaseline) baseline = replay_all(&test);
  BlPrediction prediction = predict(&test, baseline, BL_IF_SCHEDULERS, "2");
  *sentence = bl_prediction_describe(&prediction, baseline);
  return prediction;
}

static void test_little_work_gives_a_range(void) {
  g_autofree char *close = NULL;
  g_autofree char *wide = NULL;
  BlPrediction heavy = predict_ping_pong(200, &close);
  assert_speedup(heavy, 2);
  g_assert_false(bl_prediction_is_range(&heavy));
  BlPrediction light = predict_ping_pong(5, &wide);
  g_assert_cmpfloat(light.least_speedup, <=, 1);
  g_assert_cmpfloat(light.speedup, >, 1.6);
  assert_contains(wide, "no closer prediction");
}

int main(int argc, char **argv) {
  test_init(&argc, &argv);
  g_test_add_func("/what-if/schedulers", test_schedulers);
  g_test_add_func("/what-if/server", test_server);
  g_test_add_func("/what-if/bystanders", test_bystanders);
  g_test_add_func("/what-if/best-change", test_best_change);
  g_test_add_func("/what-if/declines", test_declines_what_it_cannot_repeat);
  g_test_add_func("/what-if/range", test_little_work_gives_a_range);
  return g_test_run();
}
