/* A watch of a real node, with no window. */
#include "core/features/scheduling/streams.h"
#include "core/record/watch/switches.h"
#include "core/store/tracks/tracks.h"
#include "tests/support/recording.h"

/* It counts to itself, a millisecond at a time, and leaves garbage. */
#define TICKER                                                                                               \
  "register(ticker, spawn(fun F() -> self() ! tick, receive tick -> lists:seq(1, 999), timer:sleep(1), F() " \
  "end end)), ok"

static void set(BlWatchSwitches *switches, const char *name, bool is_on, TestNode *node) {
  g_assert_true(bl_watch_switches_set(switches, name, is_on, NULL));
  test_node_ask(node, "timer:sleep(250)");
}

static void test_switches_leave_no_gap(gconstpointer release) {
  const char *erl = test_prepare_vm(release);
  if (!erl)
    return;
  g_autoptr(TestNode) node = test_node_start(erl, "-name " A);
  test_node_ask(node, TICKER);
  BlRecordOptions options = {.nodes = (char *[]){A, NULL},
                             .mode = "trace",
                             .budget = "off",
                             .without = (char *[]){"messages", NULL}};
  g_autoptr(BlWatchSwitches) switches = bl_watch_switches_new(&options, test_scratch(""), NULL);
  BlHistory *history = bl_watch_get_history(bl_watch_switches_get_watch(switches));
  await_tracing(node);
  static const char *const aspects[] = {"messages", "top", "traffic", "gc", "ports", "sequences", "groups"};
  for (size_t i = 0; i < G_N_ELEMENTS(aspects); i++) {
    set(switches, aspects[i], !bl_watch_switches_is_on(switches, aspects[i]), node);
    bl_workspace_unref(bl_history_follow(history, NULL));
  }
  g_assert_true(bl_watch_switches_set_interval(switches, "20ms", NULL));
  set(switches, "ports", true, node);
  g_auto(TestRecording) followed = test_recording(bl_history_follow(history, NULL));
  bl_workspace_unref(bl_history_save(history, NULL, test_scratch(OUT), NULL, NULL, NULL));
  g_clear_pointer(&switches, bl_watch_switches_free);
  await_clean(node);

  g_assert_null(find_warning("gaps"));
  g_assert_cmpfloat(query_number("SELECT count(*) FROM concurrency WHERE untraced AND duration_ns > 0"), ==,
                    0);
  g_assert_cmpfloat(query_number("SELECT count(*) FROM states WHERE name = 'ticker' AND state = 'unknown'"),
                    ==, 0);
  g_assert_cmpfloat(query_number("SELECT min(time_ns) FROM messages WHERE name = 'ticker'"), >, 2e8);
  g_assert_cmpfloat(query_number("SELECT max(to_ns) - max(to_ns * gc) FROM states WHERE name = 'ticker'"), >,
                    8e8);
  g_assert_cmpfloat(query_number("SELECT count(*) FROM top"), >, 0);
  /* What is followed reaches back to the start. */
  g_assert_cmpint(followed.recording->duration_ns, >, 2 * BL_SECOND_NS);
  g_assert_cmpuint(bl_track_total(followed.reader,
                                  bl_actor_track(test_actor(&followed, "ticker"), &bl_states_stream),
                                  (BlSpan){0, BL_SECOND_NS / 4})
                       .of[0],
                   >, 0);
}

/* Each of these switches ends one agent and starts the next. */
static void test_switches_of_mode_keep_the_node(gconstpointer release) {
  const char *erl = test_prepare_vm(release);
  if (!erl)
    return;
  g_autoptr(TestNode) node = test_node_start(erl, "-name " A);
  BlRecordOptions options = {.nodes = (char *[]){A, NULL}, .mode = "trace"};
  g_autoptr(BlWatchSwitches) switches = bl_watch_switches_new(&options, test_scratch(""), NULL);
  await_tracing(node);
  g_autofree char *guard = g_strdup(test_node_ask(node, "whereis(beamline_guard)"));
  for (int i = 0; i < 60; i++) {
    g_assert_true(bl_watch_switches_set(switches, BL_SWITCH_TRACE, i % 2, NULL));
    test_node_await(node, "subject:is_traced()", i % 2 ? "true" : "false");
    g_assert_cmpstr(test_node_ask(node, "whereis(beamline_guard)"), ==, guard);
  }
  g_clear_pointer(&switches, bl_watch_switches_free);
  await_clean(node);
}

int main(int argc, char **argv) {
  test_init(&argc, &argv);
  add_on_releases("/watch/switches-leave-no-gap", (const char *[]){"system", "29", NULL},
                  test_switches_leave_no_gap);
  add_on_releases("/watch/switches-of-mode-keep-the-node", (const char *[]){"system", NULL},
                  test_switches_of_mode_keep_the_node);
  return g_test_run();
}
