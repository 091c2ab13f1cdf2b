/* The pages of the system. */
#include "tests/gui/driver.h"

static Gui *start_on(const char *sample, const char *page) {
  Gui *gui = gui_start(test_source(sample));
  if (gui) {
    gui_await_state(gui, "page", "'overview'");
    gui_activate(gui, "page", g_variant_new_string(page));
    gui_await_state(gui, "page", "'*s'");
  }
  return gui;
}

static void seek(Gui *gui, int64_t time_ns) {
  g_autofree char *state = g_strdup_printf("%" G_GINT64_FORMAT, time_ns);
  gui_activate(gui, "playhead", g_variant_new_int64(time_ns));
  gui_await_state(gui, "playhead", state);
}

static GBytes *export_frame(Gui *gui, const char *name) {
  gui_do(gui, "key ctrl+e");
  gui_choose_file(gui, "Export Picture", test_scratch(name));
  return gui_await_file(test_scratch(name));
}

/* `step` is a hundredth of the range. */
static void drive_transport(Gui *gui, int64_t step_ns) {
  gui_activate(gui, "range", g_variant_new("(xx)", (int64_t)0, 100 * step_ns));
  gui_do_until(gui, "key Home", "playhead", "0");
  gui_do(gui, "key space");
  gui_await_state(gui, "play", "true");
  gui_await_state(gui, "playhead", "?????*");
  gui_do(gui, "key space");
  gui_await_state(gui, "play", "false");
  seek(gui, 40 * step_ns);
  g_autoptr(GBytes) first = export_frame(gui, "first.png");
  gui_do(gui, "key Right Right");
  g_autoptr(GBytes) later = export_frame(gui, "later.png");
  gui_do(gui, "key Left Left");
  g_autoptr(GBytes) again = export_frame(gui, "again.png");
  g_assert_false(g_bytes_equal(first, later));
  g_assert_true(g_bytes_equal(first, again));

  g_autofree char *end = g_strdup_printf("%" G_GINT64_FORMAT, 100 * step_ns);
  seek(gui, 99 * step_ns);
  gui_do(gui, "key space");
  gui_await_state(gui, "playhead", end);
  gui_await_state(gui, "play", "false");
  seek(gui, 99 * step_ns);
  gui_do(gui, "key l space");
  gui_await_state(gui, "playhead", "2*");
  gui_await_state(gui, "play", "true");
  gui_click_until(gui, "Stop*", "playhead", "-1");
  gui_await_state(gui, "play", "false");
}

static void test_nodes_play(void) {
  g_autoptr(Gui) gui = start_on("tests/fixtures/cluster.tar.xz", "nodes");
  if (!gui)
    return;
  drive_transport(gui, 60000000);
  seek(gui, 0);
  GuiRect whole = gui_locate(gui, "axis strip");
  gui_drag(gui, 1, gui_point_in(whole, 0, 20), gui_point_in(whole, 0.57, 20));
  gui_await_state(gui, "playhead", "3?????????");
  gui_await_state(gui, "range", "(0, 6000000000)");
  gui_activate(gui, "page", g_variant_new_string("traffic"));
  g_autofree char *traffic = gui_export(gui, "Export Picture", "traffic.svg");
  assert_contains(traffic, "<svg");
}

static void test_schedulers_play(void) {
  g_autoptr(Gui) gui = start_on("tests/fixtures/checkout.trc.xz", "schedulers");
  if (gui)
    drive_transport(gui, 1000000);
}

static void test_a_log_is_added_and_a_clock_is_moved(void) {
  g_autoptr(Gui) gui = start_on("tests/fixtures/cluster.tar.xz", "nodes");
  if (!gui)
    return;
  const char *log = "time,load\n0,1\n9,5\n";
  gui_activate(gui, "add", NULL);
  gui_choose_file(gui, "Add Logs", test_write("load.csv", log, strlen(log)));
  gui_await_state(gui, "page", "'counters'");
  gui_await_state(gui, "range", "(0, 9000000000)");
  gui_activate(gui, "clocks", NULL);
  gui_focus(gui, "Clock Offsets");
  gui_do(gui, "type +20s");
  gui_do(gui, "key Return");
  gui_await_state(gui, "range", "(0, 2?????????*)");
  gui_focus(gui, "cluster");
}

static void test_the_keyboard_reaches_what_is_drawn(void) {
  g_autoptr(Gui) gui = start_on("tests/fixtures/cluster.tar.xz", "nodes");
  if (!gui)
    return;
  gui_do_until(gui, "key n sleep 0.5 key Return", "page", "'traffic'");
  gui_activate(gui, "page", g_variant_new_string("tree"));
  gui_do_until(gui, "key n sleep 0.5 key Return", "inspected", "'<*>'");
}

int main(int argc, char **argv) {
  test_init(&argc, &argv);
  g_test_add_func("/replays/nodes-play", test_nodes_play);
  g_test_add_func("/replays/schedulers-play", test_schedulers_play);
  g_test_add_func("/replays/a-log-is-added-and-a-clock-is-moved", test_a_log_is_added_and_a_clock_is_moved);
  g_test_add_func("/replays/the-keyboard-reaches-what-is-drawn", test_the_keyboard_reaches_what_is_drawn);
  return g_test_run();
}
