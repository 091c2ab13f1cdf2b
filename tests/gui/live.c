/* Watching real nodes in the window. */
#include "tests/gui/driver.h"
#include "tests/support/recording.h"

#include "core/features/counters/series-plots.h"

#include <glib/gstdio.h>

#define FLOOD                                                                                                \
  "register(stuck, spawn(timer, sleep, [infinity])), [begin [stuck ! N || N <- lists:seq(1, 200)], "         \
  "timer:sleep(100) end || _ <- lists:seq(1, 20)], ok"

static void set(Gui *gui, const char *action) {
  gui_activate(gui, action, NULL);
}

/* Moves the one workspace that has been saved to OUT. */
static void collect_saved(void) {
  g_autofree char *names = NULL;
  for (int polls = 0; !names || !g_str_has_prefix(names, "watch-"); polls++) {
    g_assert_cmpint(polls, <, 600);
    g_usleep(G_USEC_PER_SEC / 20);
    g_free(names);
    names = test_list(test_scratch("saved"));
  }
  g_autofree char *path = g_build_filename(test_scratch("saved"), names, NULL);
  g_assert_cmpint(g_rename(path, test_scratch(OUT)), ==, 0);
}

/* Top processes are looked at only once a second. */
static char *await_top(Gui *gui, const char *text) {
  for (int exports = 0;; exports++) {
    char *top = gui_export(gui, "Export Table", "top.csv");
    if (strstr(top, text) || exports == 10)
      return top;
    g_free(top);
    g_assert_cmpint(g_remove(test_scratch("top.csv")), ==, 0);
  }
}

static void test_a_cluster_is_watched(void) {
  if (!test_prepare_vm("system"))
    return;
  g_autoptr(TestNode) a = test_node_start("erl", "-name " A);
  g_autoptr(TestNode) b = test_node_start("erl", "-name " B);
  g_mkdir(test_scratch("saved"), 0700);
  g_autoptr(Gui) gui =
      gui_start_with((const char *[]){"live", "--node", A, "--node", B, "-o", "saved", NULL});
  if (!gui)
    return;
  gui_await_state(gui, "live-nodes", "['" A " up', '" B " up']");
  gui_await_state(gui, "live-shown", "'newest'");
  g_assert_cmpstr(test_node_ask(a, "subject:is_traced()"), ==, "false");
  test_node_ask(a, FLOOD);
  gui_await_state(gui, "findings", "[*'growing_backlog'*]");
  for (const char *const *page =
           (const char *[]){"findings", "schedulers", "nodes", "traffic", "counters", "table", NULL};
       *page; page++) {
    gui_activate(gui, "page", g_variant_new_string(*page));
    gui_await_other_range(gui, gui_await_other_range(gui, (BlSpan){0}));
  }
  g_autofree char *top = await_top(gui, ",4000,");
  assert_contains(top, ",stuck,");
  assert_contains(top, ",4000,timer:sleep/1");

  gui_go_to(gui, "timeline");
  gui_do(gui, "key plus");
  gui_await_state(gui, "live-shown", "'history'");
  gui_await_state(gui, "live-pause", "true");
  gui_do(gui, "key ctrl+shift+s");
  collect_saved();
  g_autoptr(JsonNode) saved_top = REPORT("top", OUT);
  g_assert_cmpint(test_figure(test_row(saved_top, "name", "stuck"), "mailbox"), ==, 4000);
  gui_do(gui, "key ctrl+p");
  gui_await_state(gui, "live-shown", "'newest'");

  g_clear_pointer(&b, test_node_stop);
  gui_await_state(gui, "live-nodes", "['" A " up', '" B " down']");
  gui_await_other_range(gui, gui_await_other_range(gui, (BlSpan){0}));
  b = test_node_start("erl", "-name " B);
  gui_await_state(gui, "live-nodes", "['" A " up', '" B " up']");
  gui_activate(gui, "live-remove-node", g_variant_new_string(B));
  await_clean(b);
  gui_await_state(gui, "live-nodes", "['" A " up']");
  gui_do(gui, "key ctrl+w");
  await_clean(a);
}

static void test_switches_are_thrown_without_stopping(void) {
  if (!test_prepare_vm("system"))
    return;
  g_autoptr(TestNode) a = test_node_start("erl", "-name " A);
  g_autoptr(TestNode) b = test_node_start("erl", "-name " B);
  g_mkdir(test_scratch("saved"), 0700);
  g_autoptr(Gui) gui =
      gui_start_with((const char *[]){"live", "--node", A, "--trigger", "mailbox>3900", "-o", "saved", NULL});
  if (!gui)
    return;
  gui_await_state(gui, "live-shown", "'newest'");
  gui_activate(gui, "live-add-node", g_variant_new_string(B));
  gui_activate(gui, "live-interval", g_variant_new_string("50ms"));
  gui_await_state(gui, "live-nodes", "['" A " up', '" B " up']");
  for (int stretch = 0; stretch < 2; stretch++) {
    set(gui, "live-trace");
    await_tracing(a);
    await_tracing(b);
    gui_await_state(gui, "live-shown", "'newest, traced'");
    test_node_ask(b,
                  "[{counter, '" A "'} ! {'$gen_cast', hello} || _ <- lists:seq(1, 25)], timer:sleep(200)");
    if (stretch == 1) {
      /* The snapshot on show, and the one being taken, may be from before both nodes were traced. */
      gui_await_other_range(gui, gui_await_other_range(gui, gui_await_other_range(gui, (BlSpan){0})));
      gui_activate(gui, "selection", g_variant_new_strv((const char *[]){"customer"}, 1));
      gui_await_state(gui, "live-shown", "'history, traced'");
      gui_await_state(gui, "selection", "['<0.*>', '<0.*>']");
      gui_activate(gui, "page", g_variant_new_string("tree"));
      set(gui, "live-pause");
    }
    set(gui, "live-trace");
    gui_await_state(gui, "live-shown", "'newest, traced'");
    test_node_await(a, "subject:is_traced()", "false");
    test_node_await(b, "subject:is_traced()", "false");
  }
  test_node_ask(a, FLOOD);
  collect_saved();
  g_clear_pointer(&gui, gui_stop);
  g_assert_cmpstr(test_node_ask(a, "subject:dirt()"), ==, "[]");
  g_assert_cmpstr(test_node_ask(b, "subject:dirt()"), ==, "[]");

  g_autoptr(JsonNode) traffic = REPORT("traffic", OUT);
  g_assert_cmpint(test_figure(test_row(traffic, "from", B), "count"), >=, 50);
  g_autoptr(JsonNode) counters = REPORT("processes", OUT, "--process", "counter");
  g_assert_cmpuint(test_count(counters), ==, 2);
  g_auto(TestRecording) saved = test_recording(bl_workspace_open(test_scratch(OUT), NULL));
  assert_contains(test_warning(saved.recording, "trigger"), "Mailbox of stuck");
  assert_contains(test_warning(saved.recording, "gaps"), "2 stretches");
  const BlSeries *series = &g_array_index(saved.recording->series, BlSeries, 0);
  g_autoptr(BlPlot) plot = bl_series_plot(saved.reader, series, bl_recording_axis(saved.recording), 1);
  /* No switch has left a gap. */
  g_assert_cmpfloat(plot->whole.time_ns, >,
                    (double)bl_recording_source(saved.recording, series->source)->duration_ns - 1e7);
}

static void test_the_dialog_starts_a_watch_and_a_busy_node_gives_counters(void) {
  if (!test_prepare_vm("system"))
    return;
  g_autoptr(TestNode) node = test_node_start("erl", "-sname shop@localhost");
  g_autoptr(Gui) gui = gui_start(test_fixture("bottleneck_otp25.trc.xz"));
  if (!gui)
    return;
  gui_go_to(gui, "table");
  gui_do(gui, "key ctrl+l");
  gui_focus(gui, "^Watch$");
  gui_do(gui, "sleep 1.5 key alt+w");
  gui_focus(gui, "^shop@localhost – Beamline$");
  gui_await_state(gui, "live-nodes", "['shop up']");
  test_node_ask(node,
                "erlang:trace(whereis(init), true, [procs, {tracer, spawn(timer, sleep, [infinity])}])");
  set(gui, "live-trace");
  test_node_ask(node, "timer:sleep(3000), " FLOOD);
  gui_await_state(gui, "findings", "[*'growing_backlog'*]");
  gui_await_state(gui, "live-nodes", "['shop up']");
  gui_do(gui, "key ctrl+s");
  gui_choose_file(gui, "Save Workspace", test_scratch("history.beamline"));
  g_autoptr(GBytes) file = gui_await_file(test_scratch("history.beamline"));
  g_autoptr(JsonNode) counters = REPORT("counters", "history.beamline");
  g_assert_nonnull(test_row(counters, "name", "Run queues"));
}

static void test_a_recording_is_followed_to_a_flame_graph(void) {
  if (!test_prepare_vm("system"))
    return;
  g_autoptr(TestNode) node = test_node_start("erl", "-name " A);
  test_node_ask(node, "exit(whereis(customer), kill), "
                      "register(spinner, spawn(fun L() -> recorded:fib(25), timer:sleep(5), L() end))");
  g_autoptr(GSubprocess) recorder = START("--node", A, "--mode", "sample", "--with", "top");
  g_autoptr(GBytes) spool = gui_await_file(test_scratch(OUT ".1.spool"));
  g_autoptr(Gui) gui = gui_start(test_scratch(OUT));
  if (!gui)
    return;
  gui_await_state(gui, "live-shown", "'newest'");
  gui_await_other_range(gui, gui_await_other_range(gui, (BlSpan){0}));
  gui_activate(gui, "page", g_variant_new_string("table"));
  g_free(await_top(gui, ",spinner,"));
  gui_click_until(gui, "spinner", "page", "'flame'");
  gui_locate(gui, "*recorded:fib/1");
  g_subprocess_send_signal(recorder, SIGINT);
  g_free(await_success(recorder));
}

int main(int argc, char **argv) {
  test_init(&argc, &argv);
  g_test_add_func("/live/cluster", test_a_cluster_is_watched);
  g_test_add_func("/live/switches", test_switches_are_thrown_without_stopping);
  g_test_add_func("/live/follow", test_a_recording_is_followed_to_a_flame_graph);
  g_test_add_func("/live/dialog", test_the_dialog_starts_a_watch_and_a_busy_node_gives_counters);
  return g_test_run();
}
