#include "core/features/processes/views/views.h"
#include "core/store/catalog/bookmarks.h"
#include "tests/support/terms.h"

enum { WIDTH = 1200, HEIGHT = 600 };

/* Over 100 µs, `worker` waits, is runnable from 20, runs from 40, collects from 60 to 70, and exits at 80. */
static const char story[] = "{profile_start,@0} {trace_ts,<1>,register,worker,@1} "
                            "{profile,<1>,active,{m,loop,1},@20} {trace_ts,<1>,in,0,2,@40} "
                            "{trace_ts,<1>,send,{hi,1},<9>,@50} {trace_ts,<1>,gc_minor_start,[],@60} "
                            "{trace_ts,<1>,gc_minor_end,[],@70} "
                            "{trace_ts,<1>,exit,normal,@80} {profile_stop,@100}";

static BlViewRequest request_for(BlSpan range) {
  return (BlViewRequest){.viewport = {.width = WIDTH, .height = HEIGHT, .range = range},
                         .columns_per_unit = 1};
}

/* The middle of the first lane that is an actor's. */
static double find_lane(const BlScene *scene, const BlViewport *viewport) {
  for (int y = 0; y < HEIGHT; y++)
    if (scene->class->hit(scene, viewport, 100, y).kind == BL_HIT_ACTOR)
      return y + scene->row_height / 2;
  g_assert_not_reached();
}

static double x_at(const BlScene *scene, const BlViewport *viewport, int64_t time_ns) {
  BlTimeAxis axis = scene->class->get_axis(scene, viewport);
  return bl_time_axis_x(&axis, time_ns);
}

static uint32_t color_at(const BlScene *scene, const BlViewport *viewport, bool is_vector, double x,
                         double y) {
  cairo_surface_t *surface = cairo_image_surface_create(CAIRO_FORMAT_RGB24, WIDTH, HEIGHT);
  cairo_t *cr = cairo_create(surface);
  g_autoptr(BlPainter) painter = bl_painter_new(cr, &bl_light_theme, NULL, 1, is_vector);
  scene->class->paint(scene, painter, viewport);
  g_assert_cmpint(cairo_status(cr), ==, CAIRO_STATUS_SUCCESS);
  cairo_surface_flush(surface);
  uint32_t pixel = ((const uint32_t *)(void *)cairo_image_surface_get_data(surface))[(int)y * WIDTH + (int)x];
  cairo_destroy(cr);
  cairo_surface_destroy(surface);
  return pixel & 0xffffff;
}

static void test_lane_has_each_state_in_its_place(void) {
  const struct {
    int64_t time_ns;
    uint32_t rgb;
  } cases[] = {{1500, 0xe6e5e3}, {31000, 0xf6b042}, {41500, 0x1a8f5a}, {60700, 0x9141ac}, {91000, 0xffffff}};
  g_auto(TestRecording) test = test_import_text(story);
  BlViewRequest request = request_for((BlSpan){0, US(100)});
  g_autoptr(BlScene) scene = bl_timeline_view.build(test.reader, &request);
  double y = find_lane(scene, &request.viewport);
  for (size_t i = 0; i < 2 * G_N_ELEMENTS(cases); i++)
    g_assert_cmphex(
        color_at(scene, &request.viewport, i % 2, x_at(scene, &request.viewport, cases[i / 2].time_ns), y),
        ==, cases[i / 2].rgb);
}

static void test_old_scene_is_moved_and_scaled(void) {
  g_auto(TestRecording) test = test_import_text(story);
  BlViewRequest request = request_for((BlSpan){0, US(100)});
  g_autoptr(BlScene) scene = bl_timeline_view.build(test.reader, &request);
  double y = find_lane(scene, &request.viewport);
  const BlSpan ranges[] = {{US(10), US(50)}, {US(30), US(30) + 2}};
  for (size_t i = 0; i < G_N_ELEMENTS(ranges); i++) {
    request.viewport.range = ranges[i];
    g_assert_cmphex(color_at(scene, &request.viewport, false, x_at(scene, &request.viewport, US(30) + 1), y),
                    ==, 0xf6b042);
  }
}

static void test_brief_run_in_a_long_recording_shows(void) {
  g_auto(TestRecording) test = test_import_text("{profile_start,@0} {trace_ts,<1>,in,0,@333000000} "
                                                "{trace_ts,<1>,out,0,@333000001} {profile_stop,@1000000000}");
  BlViewRequest request = request_for(bl_recording_axis(test.recording));
  g_autoptr(BlScene) scene = bl_timeline_view.build(test.reader, &request);
  double foot = find_lane(scene, &request.viewport) + 6;
  g_assert_cmphex(
      color_at(scene, &request.viewport, false, x_at(scene, &request.viewport, US(333000000)), foot), ==,
      0x1a8f5a);
}

static void test_tooltips_are_exact(void) {
  const struct {
    int64_t time_ns;
    const char *text;
  } cases[] = {
      {US(10), "worker <0.1.0>\nWaiting 20 µs in m:loop/1\n0 to 20 µs"},
      {US(50), "worker <0.1.0>\nRunning 20 µs · Scheduler 2\n40 µs to 60 µs\n50 µs: sent {hi,_} (12 B)"},
      {US(90), "worker <0.1.0>\nExited"},
  };
  g_auto(TestRecording) test = test_import_text(story);
  BlViewRequest request = request_for((BlSpan){0, US(100)});
  const BlViewport *viewport = &request.viewport;
  g_autoptr(BlScene) scene = bl_timeline_view.build(test.reader, &request);
  double y = find_lane(scene, viewport);
  for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
    g_autofree char *text =
        scene->class->describe(scene, test.reader, viewport, x_at(scene, viewport, cases[i].time_ns), y);
    g_assert_cmpstr(text, ==, cases[i].text);
  }
  BlHit run = scene->class->hit(scene, viewport, x_at(scene, viewport, US(50)), y - 2 * scene->row_height);
  g_assert_cmpint(run.kind, ==, BL_HIT_LINK);
  g_assert_cmpuint(run.id, ==, test_actor(&test, "worker")->id);
}

static void test_compare_shows_shares(void) {
  g_auto(TestRecording) test = test_import_text(story);
  g_autoptr(BlIdSet) chosen = bl_id_set_new();
  bl_id_set_put(chosen, 1, true);
  BlViewRequest request = request_for((BlSpan){US(10), US(60)});
  request.viewport.selection = chosen;
  g_autoptr(BlScene) scene = bl_compare_view.build(test.reader, &request);
  double y = find_lane(scene, &request.viewport);
  g_autofree char *text = scene->class->describe(scene, test.reader, &request.viewport, WIDTH - 50, y);
  assert_contains(text, "Running 20 µs (40%)\nRunnable 20 µs (40%)\nWaiting 10 µs (20%)");
  g_assert_cmphex(color_at(scene, &request.viewport, false, x_at(scene, &request.viewport, US(60)) + 24, y),
                  ==, 0x1a8f5a);
}

static void test_large_sums_come_after_the_frame(void) {
  g_autoptr(GString) text = g_string_new(NULL);
  g_autoptr(BlIdSet) chosen = bl_id_set_new();
  for (uint32_t i = 1; i <= 200; i++) {
    g_string_append_printf(text, "{trace_ts,<%u>,in,0,@0} {trace_ts,<%u>,out,0,@10} ", i, i);
    bl_id_set_put(chosen, i, true);
  }
  g_auto(TestRecording) test = test_import_text(text->str);
  BlViewRequest request = request_for((BlSpan){0, US(10)});
  request.viewport.selection = chosen;
  request.is_quick = true;
  g_autoptr(BlScene) quick = bl_compare_view.build(test.reader, &request);
  g_assert_true(quick->is_unfinished);
  request.is_quick = false;
  g_autoptr(BlScene) thorough = bl_compare_view.build(test.reader, &request);
  request.is_quick = true;
  request.previous = thorough;
  request.viewport.scroll_y = 500;
  g_autoptr(BlScene) scrolled = bl_compare_view.build(test.reader, &request);
  g_assert_false(scrolled->is_unfinished);
  g_autofree char *mean =
      scrolled->class->describe(scrolled, test.reader, &request.viewport, 500, scrolled->pinned_height - 30);
  assert_contains(mean, "Running: 200");
}

static void test_long_mark_hides_no_short_one(void) {
  g_auto(TestRecording) test = test_import_text(story);
  const BlBookmark marks[] = {{.span = {US(40), US(50)}, .note = "short"},
                              {.span = {0, US(100)}, .note = "long"}};
  g_autoptr(GArray) bookmarks = g_array_append_vals(g_array_new(FALSE, FALSE, sizeof *marks), marks, 2);
  BlViewRequest request = request_for((BlSpan){0, US(100)});
  request.notes.bookmarks = bookmarks;
  g_autoptr(BlScene) scene = bl_timeline_view.build(test.reader, &request);
  double x = x_at(scene, &request.viewport, US(45));
  int y = 0;
  while (y < HEIGHT && scene->class->hit(scene, &request.viewport, x, y).kind != BL_HIT_BOOKMARK)
    y++;
  g_assert_cmpint(y, <, HEIGHT);
  g_assert_cmpuint(scene->class->hit(scene, &request.viewport, x, y).id, ==, 0);
  g_assert_cmpuint(scene->class->hit(scene, &request.viewport, x_at(scene, &request.viewport, US(70)), y).id,
                   ==, 1);
}

int main(int argc, char **argv) {
  test_init(&argc, &argv);
  g_test_add_func("/lanes/each-state-in-its-place", test_lane_has_each_state_in_its_place);
  g_test_add_func("/lanes/old-scene-is-moved-and-scaled", test_old_scene_is_moved_and_scaled);
  g_test_add_func("/lanes/brief-run-in-a-long-recording-shows", test_brief_run_in_a_long_recording_shows);
  g_test_add_func("/lanes/tooltips-are-exact", test_tooltips_are_exact);
  g_test_add_func("/lanes/compare-shows-shares", test_compare_shows_shares);
  g_test_add_func("/lanes/large-sums-come-after-the-frame", test_large_sums_come_after_the_frame);
  g_test_add_func("/lanes/long-mark-hides-no-short-one", test_long_mark_hides_no_short_one);
  return g_test_run();
}
