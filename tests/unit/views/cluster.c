/* What the replays and the counters are made of. */
#include "tests/support/cluster.h"

#include "core/features/cluster/views/cluster-map.h"
#include "core/features/cluster/views/views.h"
#include "core/features/counters/series-plots.h"
#include "core/features/scheduling/run-queues.h"
#include "core/features/scheduling/streams.h"
#include "core/graph/contour.h"
#include "core/paint/plots.h"
#include "tests/support/support.h"

#include <math.h>

#define SAMPLE test_fixture("cluster.tar.xz")

static bool is_inside(const GPtrArray *loops, BlPoint point) {
  bool inside = false;
  for (guint i = 0; i < loops->len; i++) {
    const GArray *loop = loops->pdata[i];
    for (guint k = 0; k < loop->len; k++) {
      BlPoint a = g_array_index(loop, BlPoint, k);
      BlPoint b = g_array_index(loop, BlPoint, (k + 1) % loop->len);
      inside ^=
          (a.y > point.y) != (b.y > point.y) && point.x < a.x + (b.x - a.x) * (point.y - a.y) / (b.y - a.y);
    }
  }
  return inside;
}

static void test_an_outline_holds_its_members_only(void) {
  for (guint32 seed = 1; seed <= 200; seed++) {
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    g_autoptr(GArray) members = g_array_new(FALSE, FALSE, sizeof(BlPoint));
    g_autoptr(GArray) strangers = g_array_new(FALSE, FALSE, sizeof(BlPoint));
    for (guint i = 0; i < 1 + seed % 30; i++) {
      guint row = i / 6;
      BlPoint point = {i % 6 * 60 + g_rand_double_range(random, 0, seed % 3 * 10),
                       row * 60 + g_rand_double_range(random, 0, seed % 3 * 10)};
      g_array_append_val(i == 0 || g_rand_boolean(random) ? members : strangers, point);
    }
    g_autoptr(GPtrArray) loops = bl_contour_trace(&(BlContourShape){members, strangers, 25, 12});
    for (guint i = 0; i < members->len; i++)
      g_assert_true(is_inside(loops, g_array_index(members, BlPoint, i)));
    for (guint i = 0; i < 8 * strangers->len; i++) {
      BlPoint centre = g_array_index(strangers, BlPoint, i / 8);
      g_assert_false(
          is_inside(loops, (BlPoint){centre.x + 7 * cos(i * G_PI_4), centre.y + 7 * sin(i * G_PI_4)}));
    }
  }
}

static void test_nodes_glide_and_keep_apart(void) {
  enum { FRAMES = 1200 };
  g_auto(TestRecording) test = test_recording(test_import(SAMPLE, NULL));
  BlClusterMap *map = bl_cluster_map_new(test.reader);
  int64_t duration_ns = test.recording->duration_ns;
  BlRect box = {0, 0, 1000, 600};
  g_autofree BlPoint *before = bl_cluster_map_place(map, 0, duration_ns / 25, box).points;
  double travelled = 0;
  for (int frame = 1; frame <= FRAMES; frame++) {
    BlPlacement now = bl_cluster_map_place(map, duration_ns * frame / FRAMES, duration_ns / 25, box);
    for (uint32_t i = 0; i < map->count; i++) {
      double step = hypot(now.points[i].x - before[i].x, now.points[i].y - before[i].y);
      g_assert_cmpfloat(step, <, 25);
      g_assert_true(bl_rect_contains(box, now.points[i].x, now.points[i].y));
      travelled += step;
      for (uint32_t k = 0; frame == FRAMES && k < i; k++)
        g_assert_cmpfloat(hypot(now.points[i].x - now.points[k].x, now.points[i].y - now.points[k].y), >=,
                          now.spacing);
    }
    g_free(before);
    before = now.points;
  }
  g_assert_cmpfloat(travelled, >, 100);
  bl_cluster_map_unref(map);
}

static void test_a_frame_has_the_messages_of_its_window(void) {
  enum { MESSAGES = 3000, LAST_NS = 6000000 };
  g_autoptr(GRand) random = g_rand_new_with_seed(7);
  TestCluster *cluster = test_cluster_new(test_scratch("cluster.beamline"), 3, NULL);
  BlSpan flights[MESSAGES];
  for (uint32_t i = 0; i < MESSAGES; i++) {
    int64_t time_ns = g_rand_int_range(random, 0, LAST_NS);
    flights[i] = (BlSpan){time_ns, time_ns + g_rand_int_range(random, 40000, 400000)};
    test_cluster_send(cluster, i % 3, (i + 1) % 3, flights[i], i);
  }
  g_auto(TestRecording) test = test_recording(test_cluster_finish(cluster));
  BlSpan range = {1000000, 4000000};
  g_autoptr(BlTransferSums) whole = bl_transfer_sums_new(range, 0, BL_UNKNOWN);
  bl_transfer_sums_add_traffic(whole, test.reader);
  for (int64_t playhead_ns = range.from_ns; playhead_ns < range.to_ns; playhead_ns += 77777) {
    g_autoptr(BlTransferSums) part = bl_transfer_sums_new(range, 0, playhead_ns);
    bl_transfer_sums_add_traffic(part, test.reader);
    for (int pass = 0; pass < 2; pass++) {
      g_auto(BlFrame) frame = bl_transfer_sums_frame(pass ? part : whole, playhead_ns);
      int64_t sent = 0;
      guint under_way = 0;
      for (int i = 0; i < MESSAGES; i++) {
        sent += bl_span_contains(frame.window, flights[i].from_ns);
        under_way += bl_span_contains(flights[i], playhead_ns);
      }
      g_assert_cmpint(bl_span_length(frame.window), ==, bl_span_length(range) / 30);
      g_assert_cmpint(frame.sum.count, ==, sent);
      g_assert_cmpuint(frame.flights->len, ==, under_way);
    }
  }
}

static GBytes *paint_at(const BlScene *scene, BlViewport viewport, int64_t playhead_ns) {
  cairo_surface_t *surface =
      cairo_image_surface_create(CAIRO_FORMAT_RGB24, (int)viewport.width, (int)viewport.height);
  cairo_t *cr = cairo_create(surface);
  g_autoptr(BlPainter) painter = bl_painter_new(cr, &bl_light_theme, NULL, 1, false);
  viewport.playhead_ns = playhead_ns;
  scene->class->paint(scene, painter, &viewport);
  cairo_surface_flush(surface);
  GBytes *pixels = g_bytes_new(cairo_image_surface_get_data(surface),
                               (gsize)(cairo_image_surface_get_stride(surface) * viewport.height));
  cairo_destroy(cr);
  cairo_surface_destroy(surface);
  return pixels;
}

static void test_a_frame_depends_only_on_the_playhead(void) {
  for (int i = 0; i < 2; i++) {
    g_auto(TestRecording) test =
        test_recording(test_import(i ? test_fixture("checkout.trc.xz") : SAMPLE, NULL));
    const BlView *view = i ? &bl_schedulers_view : &bl_nodes_view;
    int64_t third_ns = test.recording->duration_ns / 3;
    BlViewRequest request = {.viewport = {.width = 900,
                                          .height = 600,
                                          .range = bl_recording_axis(test.recording),
                                          .has_playhead = true,
                                          .playhead_ns = third_ns}};
    g_autoptr(BlScene) whole = view->build(test.reader, &request);
    request.is_quick = true;
    g_autoptr(BlScene) quick = view->build(test.reader, &request);
    g_autoptr(GBytes) first = paint_at(quick, request.viewport, third_ns);
    g_autoptr(GBytes) later = paint_at(whole, request.viewport, 2 * third_ns);
    g_autoptr(GBytes) again = paint_at(whole, request.viewport, third_ns);
    g_assert_true(g_bytes_equal(first, again));
    g_assert_false(g_bytes_equal(first, later));
  }
}

/* Every wait in this trace ends in a run, so the queues add up to the runnable processes, in any range. */
static void test_run_queues_add_up(void) {
  g_auto(TestRecording) test = test_recording(test_import(test_fixture("checkout.trc.xz"), NULL));
  for (int64_t part = 1; part <= 10000; part *= 10) {
    BlSpan range = {test.recording->duration_ns / 3,
                    test.recording->duration_ns / 3 + test.recording->duration_ns / 3 / part};
    g_autoptr(GPtrArray) queues = bl_run_queues_derive(test.reader, 0, range, 7);
    double area = 0;
    for (guint i = 0; i < queues->len; i++)
      area += ((BlPlot *)queues->pdata[i])->whole.area;
    g_assert_cmpfloat(area, ==,
                      (double)bl_track_total(test.reader, bl_load_track(0), range).of[BL_LOAD_RUNNABLE]);
    g_assert_cmpfloat(area, >, 0);
  }
}

static void test_a_spike_survives(void) {
  g_autoptr(GString) log = g_string_new("value\n");
  for (int i = 0; i < 20000; i++)
    g_string_append_printf(log, "%d\n", i == 12345 ? 900 : -(i == 777));
  g_auto(TestRecording) test = test_recording(test_import(test_write("log", log->str, log->len), NULL));
  g_autoptr(BlPlot) plot = bl_series_plot(test.reader, &g_array_index(test.recording->series, BlSeries, 0),
                                          bl_recording_axis(test.recording), 10);
  for (uint32_t i = 0; i < 10; i++) {
    g_assert_cmpfloat(plot->of[i].max, ==, i == 6 ? 900 : 0);
    g_assert_cmpfloat(plot->of[i].min, ==, i == 0 ? -1 : 0);
  }
}

static void test_merged_plots_keep_their_spikes(void) {
  g_autoptr(BlPlot) steady = bl_plot_new((BlSpan){0, 300}, 3);
  g_autoptr(BlPlot) spiky = bl_plot_new((BlSpan){0, 300}, 3);
  bl_plot_add(steady, (BlSpan){0, 150}, 2);
  bl_plot_add(spiky, (BlSpan){0, 90}, 0);
  bl_plot_add(spiky, (BlSpan){90, 100}, 40);
  BlPlot *const plots[] = {steady, spiky};
  g_autoptr(BlPlot) mean = bl_plot_group_merge(&(BlPlotGroup){plots, 2, .is_stacked = false});
  g_autoptr(BlPlot) sum = bl_plot_group_merge(&(BlPlotGroup){plots, 2, .is_stacked = true});
  g_assert_cmpfloat(mean->of[0].min, ==, 0);
  g_assert_cmpfloat(bl_column_mean(&mean->of[0]), ==, 3);
  g_assert_cmpfloat(mean->of[0].max, ==, 40);
  g_assert_cmpfloat(sum->of[0].min, ==, 2);
  g_assert_cmpfloat(bl_column_mean(&sum->of[0]), ==, 6);
  g_assert_cmpfloat(sum->of[0].max, ==, 42);
  g_assert_false(bl_column_has_value(&mean->of[2]) || bl_column_has_value(&sum->of[2]));
}

static void test_merged_plot_has_a_scale(void) {
  g_autoptr(BlPlot) first = bl_plot_new((BlSpan){0, 10}, 2);
  g_autoptr(BlPlot) second = bl_plot_new((BlSpan){0, 10}, 2);
  first->of[1] = (BlPlotColumn){300, 300, 1500, 5};
  second->of[1] = (BlPlotColumn){500, 500, 2500, 5};
  g_autoptr(BlPlot) sum =
      bl_plot_group_merge(&(BlPlotGroup){(BlPlot *[]){first, second}, 2, .is_stacked = true});
  g_assert_cmpfloat(bl_plot_group(&sum, 1, false).high, >=, 800);
}

int main(int argc, char **argv) {
  test_init(&argc, &argv);
  g_test_add_func("/cluster/an-outline-holds-its-members-only", test_an_outline_holds_its_members_only);
  g_test_add_func("/cluster/nodes-glide-and-keep-apart", test_nodes_glide_and_keep_apart);
  g_test_add_func("/cluster/a-frame-has-the-messages-of-its-window",
                  test_a_frame_has_the_messages_of_its_window);
  g_test_add_func("/cluster/a-frame-depends-only-on-the-playhead", test_a_frame_depends_only_on_the_playhead);
  g_test_add_func("/cluster/run-queues-add-up", test_run_queues_add_up);
  g_test_add_func("/cluster/a-spike-survives", test_a_spike_survives);
  g_test_add_func("/cluster/merged-plots-keep-their-spikes", test_merged_plots_keep_their_spikes);
  g_test_add_func("/cluster/merged-plot-has-a-scale", test_merged_plot_has_a_scale);
  return g_test_run();
}
