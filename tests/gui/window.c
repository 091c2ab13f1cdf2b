/* What a user does, in the real window. */
#include "tests/gui/driver.h"
#include "tests/support/vm.h"

#include <cairo.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#define BOTTLENECK test_fixture("bottleneck_otp25.trc.xz")
#define WHOLE ((BlSpan){0, 18888000})
#define WHOLE_STATE "(0, 18888000)"

/* In the concurrency graph. */
static GuiRect point_at(Gui *gui, double share) {
  return gui_point_in(gui_locate(gui, "axis timeline"), share, 100);
}

static void assert_near(int64_t time_ns, double share) {
  g_assert_cmpfloat_with_epsilon((double)time_ns / (double)WHOLE.to_ns, share, 0.01);
}

static void choose_first_lane(Gui *gui) {
  gui_click_until(gui, "lane *", "selection", "['<0.86.0>']");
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

static void test_open_zoom_compare_export(void) {
  g_autoptr(Gui) gui = gui_start(NULL);
  if (!gui)
    return;
  gui_click(gui, "File", NULL);
  gui_do(gui, "sleep 0.7 key Return");
  gui_choose_file(gui, "Open Traces", BOTTLENECK);
  gui_await_state(gui, "range", WHOLE_STATE);
  gui_click(gui, "What happened, when?", NULL);
  choose_first_lane(gui);

  gui_drag(gui, 1, point_at(gui, 0.55), point_at(gui, 0.9));
  BlSpan range = gui_await_other_range(gui, WHOLE);
  assert_near(range.from_ns, 0.55);
  assert_near(range.to_ns, 0.9);
  gui_click(gui, "lane <0.101.0>", "ctrl");
  gui_await_state(gui, "selection", "['<0.86.0>', '<0.101.0>']");
  gui_click(gui, "Compare (2)", NULL);
  gui_await_state(gui, "page", "'compare'");

  g_free(gui_export(gui, "Export Picture", "compare.png"));
  g_assert_cmpint(count_pixels(test_scratch("compare.png"), 0x1a8f5a), >, 2000);
  g_assert_cmpint(count_pixels(test_scratch("compare.png"), 0xf6b042), >, 2000);
  gui_do_until(gui, "key BackSpace", "page", "'timeline'");
  g_autofree char *svg = gui_export(gui, "Export Picture", "timeline.svg");
  assert_contains(svg, "</svg>");
  gui_do_until(gui, "key BackSpace", "range", WHOLE_STATE);
}

static void test_moving_about(void) {
  g_autoptr(Gui) gui = gui_start_on(BOTTLENECK, "timeline");
  if (!gui)
    return;
  choose_first_lane(gui);
  GuiRect middle = point_at(gui, 0.5);
  gui_do(gui, "mousemove %d %d keydown ctrl sleep 0.1 click 4 sleep 0.1 keyup ctrl", middle.x, middle.y);
  BlSpan zoomed = gui_await_other_range(gui, WHOLE);
  assert_near((zoomed.from_ns + zoomed.to_ns) / 2, 0.5);
  gui_do(gui, "keydown shift sleep 0.1 click 5 sleep 0.1 keyup shift");
  BlSpan panned = gui_await_other_range(gui, zoomed);
  g_assert_cmpint(panned.from_ns, >, zoomed.from_ns);
  g_assert_cmpint(bl_span_length(panned), ==, bl_span_length(zoomed));
  gui_drag(gui, 2, middle, point_at(gui, 0.55));
  BlSpan dragged = gui_await_other_range(gui, panned);
  g_assert_cmpint(dragged.from_ns, <, panned.from_ns);
  gui_do(gui, "key Left");
  g_assert_cmpint(gui_await_other_range(gui, dragged).from_ns, <, dragged.from_ns);
  gui_do_until(gui, "key 0", "range", WHOLE_STATE);

  GuiRect whole = gui_locate(gui, "axis strip");
  gui_drag(gui, 1, gui_point_in(whole, 0.2, 20), gui_point_in(whole, 0.45, 20));
  g_assert_cmpint(bl_span_length(gui_await_other_range(gui, WHOLE)), <, WHOLE.to_ns / 3);
  gui_click(gui, "from", NULL);
  gui_do(gui, "key ctrl+a type 10500us");
  gui_do(gui, "key Tab ctrl+a type 0.012s");
  gui_do_until(gui, "key Return", "range", "(10500000, 12000000)");
}

static void test_choosing_lanes(void) {
  g_autoptr(Gui) gui = gui_start_on(BOTTLENECK, "timeline");
  if (!gui)
    return;
  choose_first_lane(gui);
  gui_click(gui, "lane <0.85.0>", "shift");
  gui_await_state(gui, "selection", "['<0.85.0>', '<0.86.0>', '<0.101.0>']");
  gui_click(gui, "tick <0.101.0>", NULL);
  gui_await_state(gui, "selection", "['<0.85.0>', '<0.86.0>']");
  gui_do(gui, "key Up space");
  gui_await_state(gui, "selection", "['<0.85.0>']");
  gui_do_until(gui, "key Escape", "selection", "[]");
  gui_do(gui, "key ctrl+f type COUNTER");
  gui_do(gui, "sleep 0.5 key Return");
  gui_do_until(gui, "key ctrl+a", "selection", "['<0.86.0>']");
}

static void test_table_and_saving(void) {
  g_autoptr(Gui) gui = gui_start_on(BOTTLENECK, "timeline");
  if (!gui)
    return;
  choose_first_lane(gui);
  gui_do_until(gui, "key Escape", "selection", "[]");
  gui_go_to(gui, "table");
  gui_do_until(gui, "key Down", "selection", "['<0.*");
  gui_click_until(gui, "*× 20*", "selection", "['<0.87.0>', *, '<0.106.0>']");
  gui_do(gui, "key Return");
  gui_click_until(gui, "<0.101.0>", "selection", "['<0.101.0>']");
  gui_click(gui, "<0.85.0>", "ctrl");
  gui_await_state(gui, "selection", "['<0.85.0>', '<0.101.0>']");

  gui_click(gui, "Flat", NULL);
  gui_click(gui, "Sent", NULL);
  gui_click_until(gui, "<0.87.0>", "selection", "['<0.87.0>']");
  g_autofree char *csv = gui_export(gui, "Export Table", "table.csv");
  *strchrnul(strchr(csv, '\n') + 1, '\n') = '\0';
  assert_contains(csv, "\napp@127.0.0.1,<0.86.0>,counter,");

  gui_do(gui, "key ctrl+s");
  gui_choose_file(gui, "Save Workspace", test_scratch("kept"));
  g_bytes_unref(gui_await_file(test_scratch("kept.beamline")));
  g_autoptr(JsonNode) summary = REPORT("summary", "kept.beamline");
  g_assert_cmpint(test_figure(json_node_get_object(summary), "records"), ==, 3314);
}

static void test_samples_and_every_page(void) {
  static const char *const samples[] = {"slow-route.beamline", "hot-function.beamline", "leak.beamline"};
  static const char *const pages[] = {"table", "ports", "compare", "tree", "graph", "sequence", "timeline"};
  g_autoptr(Gui) gui = gui_start(NULL);
  if (!gui)
    return;
  gui_click(gui, "A slow route", NULL);
  gui_await_state(gui, "findings", "['tail_latency']");
  for (size_t i = 0; i < G_N_ELEMENTS(samples); i++) {
    gui_do_until(gui, "key ctrl+w", "page", "''");
    gui_activate(gui, "open-sample", g_variant_new_string(samples[i]));
    gui_go_to(gui, "timeline");
    gui_do_until(gui, "key ctrl+a", "selection", "['*']");
    for (size_t page = 0; page < G_N_ELEMENTS(pages); page++) {
      gui_activate(gui, "page", g_variant_new_string(pages[page]));
      GuiRect body = gui_locate(gui, "pages");
      gui_do(gui, "mousemove %d %d sleep 0.15 mousemove_relative 0 260 sleep 0.15", body.x + body.width / 2,
             body.y + 100);
    }
  }
}

static void test_bad_file_and_cancel_keep_the_recording(void) {
  g_autoptr(Gui) gui = gui_start_on(BOTTLENECK, "timeline");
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
  g_autoptr(Gui) gui = gui_start_on(test_scratch("wide.beamline"), "timeline");
  if (gui)
    gui_click_until(gui, "lane *", "selection", "['<0.*>']");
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
