/* Where the time of one request goes in built recordings, when the moment of a wake-up is only inferred. */
#include "core/features/requests/request-path.h"
#include "tests/support/sketch.h"

enum { DURATION_MS = 500 };

/* Of the request that the process named client serves from 1 ms on. */
static GArray *walk(const TestRecording *test, double end_ms) {
  g_autoptr(BlLives) lives = bl_lives_new(test->reader, test->actor_list);
  g_autoptr(BlRoutes) routes = bl_routes_find(test->reader, test->actor_list, BL_SPAN_ALL);
  BlRequest request = {{BL_MILLISECOND_NS, (int64_t)(end_ms * 1e6)},
                       .process = test_actor(test, "client")->id};
  GArray *pieces = g_array_new(FALSE, FALSE, sizeof(BlRequestPiece));
  bl_lives_set_window(lives, BL_SPAN_ALL);
  bl_request_walk(lives, routes, &request, pieces);
  return pieces;
}

static double sum_ms(const GArray *pieces, const BlActor *process, BlPathPart part) {
  int64_t sum_ns = 0;
  for (guint i = 0; i < pieces->len; i++) {
    const BlRequestPiece *piece = &g_array_index(pieces, BlRequestPiece, i);
    sum_ns += piece->process == process->id && piece->part == part ? bl_span_length(piece->span) : 0;
  }
  return (double)sum_ns / 1e6;
}

/* The client is taken to be awake no sooner than a process that its scheduler ran first. That one was woken
 * at 401 ms, which is before the server answered. */
static void add_overtaker(TestSketch *sketch) {
  uint32_t waker = sketch_process(sketch, NULL, "other:wake");
  uint32_t other = sketch_process(sketch, NULL, "other:run");
  sketch_run(sketch, (SketchRun){other, 0.1, 0.2, .where = "other:run"});
  sketch_run(sketch, (SketchRun){waker, 400, 401.1, .where = "other:wake"});
  sketch_message(sketch, (SketchMessage){waker, other, 401, 401.3, .label = "go"});
  sketch_run(sketch, (SketchRun){other, 401.11, 403.99, .where = "other:run"});
}

/* The server is asked at 2 ms, sleeps for 400, and answers at 402.5. */
static TestRecording build_sleeping_server(const char *node, BlMessageRole answer) {
  TestSketch *sketch = sketch_new(2, DURATION_MS);
  uint32_t client = sketch_process(sketch, "client", "client:run");
  add_overtaker(sketch);
  if (node)
    sketch_add_node(sketch, node, 2);
  uint32_t server = sketch_process(sketch, "server", "ledger:init");
  sketch_run(sketch, (SketchRun){server, 0.1, 0.2, 2, .where = "gen_server:loop"});
  sketch_run(sketch, (SketchRun){client, 0.5, 2.05, .where = "gen:do_call"});
  sketch_message(sketch, (SketchMessage){client, server, 2, 2.15, "call get", .role = BL_ROLE_GEN_CALL});
  sketch_run(sketch, (SketchRun){server, 2.1, 2.2, 2, .where = "timer:sleep"});
  sketch_message(sketch, (SketchMessage){0, server, 0, 402.25, "timeout", .role = BL_ROLE_TIMER});
  sketch_run(sketch, (SketchRun){server, 402.2, 402.6, 2, .where = "gen_server:loop"});
  sketch_message(sketch, (SketchMessage){server, client, 402.5, 404.1, "answer", .role = answer});
  sketch_run(sketch, (SketchRun){client, 404, 405, .where = "client:run"});
  return sketch_finish(sketch);
}

static void assert_sleep_is_the_servers(const char *node, BlMessageRole answer) {
  g_auto(TestRecording) test = build_sleeping_server(node, answer);
  g_autoptr(GArray) pieces = walk(&test, 405);
  g_assert_cmpfloat_with_epsilon(sum_ms(pieces, test_actor(&test, "server"), BL_PART_TIMER), 400, 2);
}

static void test_reply_from_another_node(void) {
  assert_sleep_is_the_servers("ledger@host", BL_ROLE_REPLY);
}

static void test_table_given_away(void) {
  assert_sleep_is_the_servers(NULL, BL_ROLE_TRANSFER);
}

/* The pool gives the table at once, and then idles. The client runs 8 ms later, with no sign of when it woke.
 */
static void test_wake_up_inferred_after_the_answer(void) {
  TestSketch *sketch = sketch_new(2, DURATION_MS);
  uint32_t client = sketch_process(sketch, "client", "client:run");
  uint32_t pool = sketch_process(sketch, "pool", "pool:init");
  sketch_run(sketch, (SketchRun){pool, 0.1, 0.2, 2, .where = "gen_server:loop"});
  sketch_run(sketch, (SketchRun){client, 0.5, 2.05, .where = "client:check_out"});
  sketch_message(sketch, (SketchMessage){client, pool, 2, 2.15, "checkout", .role = BL_ROLE_REQUEST});
  sketch_run(sketch, (SketchRun){pool, 2.1, 3.1, 2, .where = "gen_server:loop"});
  sketch_message(sketch, (SketchMessage){pool, client, 3, 11.2, "answer", .role = BL_ROLE_TRANSFER});
  sketch_run(sketch, (SketchRun){client, 11.1, 12, .where = "client:run"});
  g_auto(TestRecording) test = sketch_finish(sketch);
  g_autoptr(GArray) pieces = walk(&test, 12);
  g_assert_cmpfloat_with_epsilon(sum_ms(pieces, test_actor(&test, "pool"), BL_PART_SERVED), 1, 0.01);
  g_assert_cmpfloat_with_epsilon(sum_ms(pieces, test_actor(&test, "client"), BL_PART_RUNNABLE), 8, 0.01);
}

int main(int argc, char **argv) {
  test_init(&argc, &argv);
  g_test_add_func("/request-path/reply-from-another-node", test_reply_from_another_node);
  g_test_add_func("/request-path/table-given-away", test_table_given_away);
  g_test_add_func("/request-path/wake-up-inferred-after-the-answer", test_wake_up_inferred_after_the_answer);
  return g_test_run();
}
