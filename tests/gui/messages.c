/* From a wait to its cause, and the pages of messages. */
#include "tests/gui/driver.h"

#define BOTTLENECK test_fixture("bottleneck_otp29.trc.xz")
#define COUNTER "'<0.89.0>'"

static void test_wait_leads_to_the_server(void) {
  g_autoptr(Gui) gui = gui_start_on(BOTTLENECK, "timeline");
  if (!gui)
    return;
  gui_click_until(gui, "lane <0.101.0>", "inspected", "'<0.101.0>'");
  GuiRect lane = gui_locate(gui, "lane <0.101.0>");
  GuiRect wait = gui_point_in(gui_locate(gui, "axis timeline"), 0.466, 0);
  gui_click_at(gui, (GuiRect){wait.x, lane.y, 0, lane.height}, NULL);
  gui_await_state(gui, "inspected", COUNTER);
}

static void test_tree(void) {
  g_autoptr(Gui) gui = gui_start_on(BOTTLENECK, "timeline");
  if (!gui)
    return;
  gui_go_to(gui, "tree");
  gui_click_until(gui, "* <0.89.0>", "inspected", COUNTER);
  g_autofree char *folded = gui_export(gui, "Export Picture", "folded.dot");
  assert_contains(folded, "× 20");
  g_assert_null(strstr(folded, "<0.90.0>"));
  gui_click(gui, "fold *", NULL);
  g_autofree char *opened = gui_export(gui, "Export Picture", "opened.dot");
  assert_contains(opened, "<0.90.0>");
}

static void test_graph(void) {
  g_autoptr(Gui) gui = gui_start_on(BOTTLENECK, "timeline");
  if (!gui)
    return;
  gui_go_to(gui, "graph");
  gui_click_until(gui, "link <0.89.0>", "inspected", COUNTER);
  GuiRect before = gui_locate(gui, "link <0.88.0>");
  GuiRect body = gui_locate(gui, "pages");
  gui_drag(gui, 1, gui_point_in(body, 0.4, 420), gui_point_in(body, 0.4, 320));
  g_assert_cmpint(ABS(before.y - 100 - gui_locate(gui, "link <0.88.0>").y), <=, 6);
  gui_click_until(gui, "link <0.88.0>", "inspected", "'<0.88.0>'");
  gui_click(gui, "Hide arrows with fewer*", NULL);
  gui_do(gui, "key ctrl+a 2 Return");
  g_autofree char *thinned = gui_export(gui, "Export Picture", "thinned.dot");
  assert_contains(thinned, "200 × 104 B");
  g_assert_null(strstr(thinned, "<0.88.0>"));
}

static void test_sequence(void) {
  g_autoptr(Gui) gui = gui_start_on(BOTTLENECK, "timeline");
  if (!gui)
    return;
  gui_go_to(gui, "sequence");
  gui_click_until(gui, "link <0.90.0>", "inspected", "'<0.90.0>'");
  gui_click(gui, "link <0.90.0>", "ctrl");
  gui_await_state(gui, "selection", "['<0.90.0>']");
  gui_click_until(gui, "link <0.89.0>", "inspected", COUNTER);
}

static void test_seq_trace_opens_on_its_charts(void) {
  g_autoptr(Gui) gui = gui_start(test_fixture("seq_trace_otp25.trc.xz"));
  if (gui)
    gui_await_state(gui, "page", "'sequence'");
}

int main(int argc, char **argv) {
  test_init(&argc, &argv);
  g_test_add_func("/messages/wait-leads-to-the-server", test_wait_leads_to_the_server);
  g_test_add_func("/messages/tree", test_tree);
  g_test_add_func("/messages/graph", test_graph);
  g_test_add_func("/messages/sequence", test_sequence);
  g_test_add_func("/messages/seq-trace-opens-on-its-charts", test_seq_trace_opens_on_its_charts);
  return g_test_run();
}
