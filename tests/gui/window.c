/* What a user does, in the real window. Positions are for 1280 x 720 and the bottleneck fixture. */
#include "tests/gui/driver.h"
#include "tests/support/vm.h"

#include <cairo.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#define BOTTLENECK test_fixture("bottleneck_otp25.trc.xz")
#define WHOLE ((BlSpan){0, 18888000})
#define WHOLE_STATE "(0, 18888000)"

enum {
  PLOT_LEFT = 391,
  PLOT_WIDTH = 577,
  GRAPH_Y = 240,
  FIRST_LANE_Y = 474,
  ROW = 22,
  LABEL_X = 230,
  TICK_X = 157
};
enum { TABLE_Y = 178, HEADER_Y = 152, OVERVIEW_Y = 76 };

static int x_at(double share) {
  return PLOT_LEFT + (int)(share * PLOT_WIDTH);
}

static void assert_near(int64_t time_ns, double share) {
  g_assert_cmpfloat_with_epsilon((double)time_ns / (double)WHOLE.to_ns, share, 0.01);
}

/* The busiest process is on the first lane, so choosing it shows that the timeline is ready. */
static void choose_first_lane(Gui *gui) {
  g_autofree char *click = g_strdup_printf("mousemove %d %d sleep 0.1 click 1", LABEL_X, FIRST_LANE_Y);
  gui_do_until(gui, click, "selection", "['<0.86.0>']");
}

static int count_pixels(const char *path, uint32_t rgb) {
  cairo_surface_t *picture = cairo_image_surface_create_from_png(path);
  g_assert_cmpint(cairo_surface_status(picture), ==, CAIRO_STATUS_SUCCESS);
  const uint32_t *pixels = (const uint32_t *)(void *)cairo_image_surface_get_data(picture);
  int count = 0;
  for (int i = cairo_image_surface_get_width(picture) * cairo_image_surface_get_height(picture); i-- > 0;)
    count += (pixels[i] & 0xffffff) == rgb;
  cairo_surface_destroy(picture);
  return count;
}

static char *export_text(Gui *gui, const char *chooser, const char *name) {
  gui_do(gui, "key ctrl+e");
  gui_choose_file(gui, chooser, test_scratch(name));
  g_autoptr(GBytes) bytes = gui_await_file(test_scratch(name));
  return g_strndup(g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes));
}

static void test_open_zoom_compare_export(void) {
  g_autoptr(Gui) gui = gui_start(NULL);
  if (!gui)
    return;
  gui_click(gui, 30, 28, NULL);
  gui_do(gui, "sleep 0.7");
  gui_click(gui, 60, 68, NULL);
  gui_choose_file(gui, "Open Traces", BOTTLENECK);
  gui_await_state(gui, "range", WHOLE_STATE);
  choose_first_lane(gui);

  gui_drag(gui, 1, x_at(0.55), x_at(0.9), GRAPH_Y);
  BlSpan range = gui_await_other_range(gui, WHOLE);
  assert_near(range.from_ns, 0.55);
  assert_near(range.to_ns, 0.9);
  gui_click(gui, LABEL_X, FIRST_LANE_Y + ROW, "ctrl");
  gui_await_state(gui, "selection", "['<0.86.0>', '<0.101.0>']");
  gui_click(gui, 1140, 688, NULL);
  gui_await_state(gui, "page", "'compare'");

  g_free(export_text(gui, "Export Picture", "compare.png"));
  g_assert_cmpint(count_pixels(test_scratch("compare.png"), 0x1a8f5a), >, 2000);
  g_assert_cmpint(count_pixels(test_scratch("compare.png"), 0xf6b042), >, 2000);
  gui_do_until(gui, "key BackSpace", "page", "'timeline'");
  g_autofree char *svg = export_text(gui, "Export Picture", "timeline.svg");
  assert_contains(svg, "</svg>");
  gui_do_until(gui, "key BackSpace", "range", WHOLE_STATE);
}

static void test_moving_about(void) {
  g_autoptr(Gui) gui = gui_start(BOTTLENECK);
  if (!gui)
    return;
  choose_first_lane(gui);
  gui_do(gui, "mousemove %d %d keydown ctrl sleep 0.1 click 4 sleep 0.1 keyup ctrl", x_at(0.5), GRAPH_Y);
  BlSpan zoomed = gui_await_other_range(gui, WHOLE);
  assert_near((zoomed.from_ns + zoomed.to_ns) / 2, 0.5);
  gui_do(gui, "keydown shift sleep 0.1 click 5 sleep 0.1 keyup shift");
  BlSpan panned = gui_await_other_range(gui, zoomed);
  g_assert_cmpint(panned.from_ns, >, zoomed.from_ns);
  g_assert_cmpint(bl_span_length(panned), ==, bl_span_length(zoomed));
  gui_drag(gui, 2, x_at(0.5), x_at(0.55), GRAPH_Y);
  BlSpan dragged = gui_await_other_range(gui, panned);
  g_assert_cmpint(dragged.from_ns, <, panned.from_ns);
  gui_do(gui, "key Left");
  g_assert_cmpint(gui_await_other_range(gui, dragged).from_ns, <, dragged.from_ns);
  gui_do_until(gui, "key 0", "range", WHOLE_STATE);

  gui_drag(gui, 1, 300, 500, OVERVIEW_Y);
  g_assert_cmpint(bl_span_length(gui_await_other_range(gui, WHOLE)), <, WHOLE.to_ns / 3);
  gui_click(gui, 340, 118, NULL);
  gui_do(gui, "key ctrl+a type 10500us");
  gui_do(gui, "key Tab ctrl+a type 0.012s");
  gui_do_until(gui, "key Return", "range", "(10500000, 12000000)");
}

static void test_choosing_lanes(void) {
  g_autoptr(Gui) gui = gui_start(BOTTLENECK);
  if (!gui)
    return;
  choose_first_lane(gui);
  gui_click(gui, LABEL_X, FIRST_LANE_Y + 2 * ROW, "shift");
  gui_await_state(gui, "selection", "['<0.85.0>', '<0.86.0>', '<0.101.0>']");
  gui_click(gui, TICK_X, FIRST_LANE_Y + ROW, NULL);
  gui_await_state(gui, "selection", "['<0.85.0>', '<0.86.0>']");
  gui_do(gui, "key Up space");
  gui_await_state(gui, "selection", "['<0.85.0>']");
  gui_do_until(gui, "key Escape", "selection", "[]");
  gui_do(gui, "key ctrl+f type COUNTER");
  gui_do(gui, "sleep 0.5 key Return");
  gui_do_until(gui, "key ctrl+a", "selection", "['<0.86.0>']");
}

static void test_table_and_saving(void) {
  g_autoptr(Gui) gui = gui_start(BOTTLENECK);
  if (!gui)
    return;
  choose_first_lane(gui);
  gui_do_until(gui, "key Escape", "selection", "[]");
  gui_do_until(gui, "key ctrl+2", "page", "'table'");
  gui_do_until(gui, "key Down", "selection", "['<0.*");
  g_autofree char *click_fold =
      g_strdup_printf("mousemove %d %d sleep 0.1 click 1", LABEL_X + 60, TABLE_Y + 2 * ROW);
  gui_do_until(gui, click_fold, "selection", "['<0.87.0>', *, '<0.106.0>']");
  gui_do(gui, "key Return");
  gui_do_until(gui, "mousemove 290 244 sleep 0.1 click 1", "selection", "['<0.101.0>']");
  gui_click(gui, LABEL_X, TABLE_Y, "ctrl");
  gui_await_state(gui, "selection", "['<0.85.0>', '<0.101.0>']");

  gui_click(gui, 965, 118, NULL);
  gui_click(gui, 200, HEADER_Y, NULL);
  gui_do_until(gui, "mousemove 290 200 sleep 0.1 click 1", "selection", "['<0.87.0>']");
  g_autofree char *csv = export_text(gui, "Export Table", "table.csv");
  g_assert_true(g_str_has_prefix(strchr(csv, '\n'), "\napp@127.0.0.1,<0.86.0>,counter,"));

  gui_do(gui, "key ctrl+s");
  gui_choose_file(gui, "Save Workspace", test_scratch("kept"));
  g_bytes_unref(gui_await_file(test_scratch("kept.beamline")));
  g_autoptr(JsonNode) summary = REPORT("summary", "kept.beamline");
  g_assert_cmpint(test_figure(json_node_get_object(summary), "records"), ==, 3314);
}

static void test_samples_and_every_page(void) {
  static const char *const samples[] = {"checkout.trc.xz", "elixir-tasks.trc.xz", "cluster.tar.xz"};
  static const char *const pages[] = {"table", "ports", "compare", "tree", "graph", "sequence", "timeline"};
  g_autoptr(Gui) gui = gui_start(NULL);
  if (!gui)
    return;
  gui_click(gui, 640, 520, NULL);
  gui_focus(gui, "checkout");
  for (size_t i = 0; i < G_N_ELEMENTS(samples); i++) {
    gui_do_until(gui, "key ctrl+w", "page", "''");
    gui_activate(gui, "open-sample", g_variant_new_string(samples[i]));
    gui_focus(gui, samples[i]);
    gui_do_until(gui, "key ctrl+a", "selection", "['*']");
    for (size_t page = 0; page < G_N_ELEMENTS(pages); page++) {
      gui_activate(gui, "page", g_variant_new_string(pages[page]));
      gui_do(gui, "mousemove 600 240 sleep 0.15 mousemove 600 500 sleep 0.15");
    }
  }
}

static void test_bad_file_and_cancel_keep_the_recording(void) {
  g_autoptr(Gui) gui = gui_start(BOTTLENECK);
  if (!gui)
    return;
  gui_activate(gui, "open-paths",
               g_variant_new_bytestring_array((const char *[]){test_write("<a&b>.trc", NULL, 0)}, 1));
  gui_focus(gui, "Cannot Open");
  gui_do(gui, "key Return");
  gui_focus(gui, "bottleneck");

  /* A pipe that stays open and silent is an import that never ends. */
  g_assert_cmpint(mkfifo(test_scratch("pipe"), 0600), ==, 0);
  int writer = open(test_scratch("pipe"), O_RDWR | O_CLOEXEC);
  gui_activate(gui, "open-paths", g_variant_new_bytestring_array((const char *[]){test_scratch("pipe")}, 1));
  gui_do(gui, "sleep 1 key alt+c");
  choose_first_lane(gui);
  close(writer);
}

static void test_many_schedulers_start_folded(void) {
  const char *erl = test_prepare_vm("system");
  if (!erl)
    return;
  assert_ends(BEAMLINE("record", "-o", "wide.beamline", "--", erl, "-noshell", "+S", "32:32", "-eval",
                       "lists:seq(1, 1000000), halt()."),
              0, "saved");
  g_autoptr(Gui) gui = gui_start(test_scratch("wide.beamline"));
  g_autofree char *click = g_strdup_printf("mousemove %d %d sleep 0.1 click 1", LABEL_X, FIRST_LANE_Y);
  if (gui)
    gui_do_until(gui, click, "selection", "['<0.*>']");
}

int main(int argc, char **argv) {
  test_init(&argc, &argv);
  g_test_add_func("/window/open-zoom-compare-export", test_open_zoom_compare_export);
  g_test_add_func("/window/moving-about", test_moving_about);
  g_test_add_func("/window/choosing-lanes", test_choosing_lanes);
  g_test_add_func("/window/many-schedulers-start-folded", test_many_schedulers_start_folded);
  g_test_add_func("/window/table-and-saving", test_table_and_saving);
  g_test_add_func("/window/samples-and-every-page", test_samples_and_every_page);
  g_test_add_func("/window/bad-file-and-cancel-keep-the-recording",
                  test_bad_file_and_cancel_keep_the_recording);
  return g_test_run();
}
