/* The pages of the code. */
#include "tests/gui/driver.h"

#define FPROF test_fixture("fprof_otp25.trace.xz")

static void test_flame_graph_follows_the_hot_path(void) {
  g_autoptr(Gui) gui = gui_start(FPROF);
  if (!gui)
    return;
  gui_go_to(gui, "flame");
  gui_do_until(gui, "key Return sleep 0.3", "inspected", "'calls:fib/1'");
  gui_do(gui, "key Escape");
  gui_click_until(gui, "function calls:garbage/0", "inspected", "'calls:garbage/0'");
  /* Zoomed in, the frame below fills the width. */
  gui_do(gui, "sleep 0.3");
  g_assert_cmpint(gui_locate(gui, "function lists:seq_loop/3").width, >, gui_locate(gui, "pages").width / 2);
  gui_click_until(gui, "function lists:seq_loop/3", "inspected", "'lists:seq_loop/3'");
}

static void test_function_table_inspects_and_exports(void) {
  g_autoptr(Gui) gui = gui_start(FPROF);
  if (!gui)
    return;
  gui_go_to(gui, "functions");
  gui_click_until(gui, "calls:fib/1", "inspected", "'calls:fib/1'");
  gui_do_until(gui, "key Down", "inspected", "'lists:seq_loop/3'");
  gui_click(gui, "Total", NULL);
  gui_click_until(gui, "calls:fib/1", "inspected", "'calls:fib/1'");
  g_assert_cmpint(gui_locate(gui, "calls:run/2").y, <, gui_locate(gui, "calls:fib/1").y);
  g_autofree char *table = gui_export(gui, "Export Table", "functions.csv");
  assert_contains(table, "calls,fib,1,erlang,465,4066000,4096000,");
}

static void test_callgraph_focuses(void) {
  g_autoptr(Gui) gui = gui_start(FPROF);
  if (!gui)
    return;
  gui_go_to(gui, "functions");
  gui_click_until(gui, "calls:fib/1", "inspected", "'calls:fib/1'");
  gui_do(gui, "key ctrl+Page_Down");
  gui_await_state(gui, "page", "'callgraph'");
  g_autofree char *all = gui_export(gui, "Export Picture", "all.dot");
  assert_contains(all, "calls:garbage/0");
  gui_click(gui, "Focus", NULL);
  g_autofree char *focused = gui_export(gui, "Export Picture", "focused.dot");
  assert_contains(focused, "fprof:apply_start_stop/4");
  assert_contains(focused, "464×");
  g_assert_null(strstr(focused, "calls:garbage/0"));
}

static void test_activities_and_an_opened_lane(void) {
  g_autoptr(Gui) gui = gui_start_on(FPROF, "timeline");
  if (!gui)
    return;
  gui_do_until(gui, "key Down", "inspected", "'<0.9.0>'");
  gui_do(gui, "key c");
  gui_click_until(gui, "function calls:run/2", "inspected", "'calls:run/2'");
  gui_activate(gui, "page", g_variant_new_string("activities"));
  gui_click_until(gui, "function calls:fib/1", "inspected", "'calls:fib/1'");
}

static void test_perf_opens_on_its_flame_graph_and_converts(void) {
  g_autoptr(Gui) gui = gui_start(test_fixture("profiles/fib.perf"));
  if (!gui)
    return;
  gui_await_state(gui, "page", "'flame'");
  gui_activate(gui, "convert", g_variant_new_string("folded"));
  gui_choose_file(gui, "Convert", test_scratch("out.folded"));
  g_autoptr(GBytes) bytes = gui_await_file(test_scratch("out.folded"));
  g_assert_nonnull(
      g_strstr_len(g_bytes_get_data(bytes, NULL), (gssize)g_bytes_get_size(bytes), "erl;_start 1\n"));
}

int main(int argc, char **argv) {
  test_init(&argc, &argv);
  g_test_add_func("/code/flame-graph-follows-the-hot-path", test_flame_graph_follows_the_hot_path);
  g_test_add_func("/code/function-table-inspects-and-exports", test_function_table_inspects_and_exports);
  g_test_add_func("/code/callgraph-focuses", test_callgraph_focuses);
  g_test_add_func("/code/activities-and-an-opened-lane", test_activities_and_an_opened_lane);
  g_test_add_func("/code/perf-opens-on-its-flame-graph-and-converts",
                  test_perf_opens_on_its_flame_graph_and_converts);
  return g_test_run();
}
