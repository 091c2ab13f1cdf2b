/* The targets for pairing and for replays. No machine at hand runs 100 nodes, so their messages are made up.
 */
#include "tests/support/cluster.h"

#include "tests/bench/measure.h"

#include <malloc.h>

enum { NODES = 100, PEERS = 8, GROUPS = 5, FLIGHT_NS = 200000 };

#define DURATION_NS (60 * BL_SECOND_NS)

static BlWorkspace *make_cluster(const char *path, int64_t messages) {
  g_autoptr(GRand) random = g_rand_new_with_seed(1);
  TestCluster *cluster = test_cluster_new(path, NODES, NULL);
  for (int group = 0; group < GROUPS; group++) {
    g_autoptr(GString) members = g_string_new(NULL);
    for (int i = 0; i < NODES / GROUPS + 2; i++)
      g_string_append_printf(members, "n%d@host\n", (group * NODES / GROUPS + i) % NODES);
    test_cluster_change_group(cluster, 0, BL_GROUP_NEW, (const char[]){(char)('a' + group), 0}, members->str);
  }
  for (int64_t i = 0; i < messages; i++) {
    uint32_t from = (uint32_t)g_rand_int_range(random, 0, NODES);
    int64_t time_ns = DURATION_NS / messages * i;
    test_cluster_send(cluster, from, (from + (uint32_t)g_rand_int_range(random, 1, PEERS + 1)) % NODES,
                      (BlSpan){time_ns, time_ns + FLIGHT_NS}, (uint64_t)i);
  }
  return test_cluster_finish(cluster);
}

/* By how much the peak of this program's resident size lies above its size before. */
static double cluster_peak_mb(int64_t messages) {
  malloc_trim(0);
  FILE *marks = fopen("/proc/self/clear_refs", "we");
  g_assert_true(marks && fputs("5", marks) >= 0 && fclose(marks) == 0);
  double peaks_mb[2];
  for (int i = 0; i < 2; i++) {
    if (i == 1)
      bl_workspace_unref(make_cluster("paired.beamline", messages));
    g_autofree char *status = NULL;
    g_assert_true(g_file_get_contents("/proc/self/status", &status, NULL, NULL));
    peaks_mb[i] = g_ascii_strtod(strstr(status, "VmHWM:") + strlen("VmHWM:"), NULL) * 1024 / 1e6;
  }
  return peaks_mb[1] - peaks_mb[0];
}

void measure_pairing(void) {
  enum { FEWER = 5000000, MORE = 15000000 };
  double fewer_mb = cluster_peak_mb(FEWER);
  double more_mb = cluster_peak_mb(MORE);
  double bytes = (more_mb - fewer_mb) * 1e6 / (MORE - FEWER);
  printf("Pairing across nodes: %.0f MB with 5 M messages, and %.0f MB with 15 M\n"
         "  %6.1f bytes for each further one  target under 10  %s\n",
         fewer_mb, more_mb, bytes, judge(bytes < 10));
}

static BlScene *build(BlWorkspace *workspace, const BlViewRequest *request, double *cost_ms) {
  double start_ms = now_ms();
  g_autoptr(BlReader) reader = bl_workspace_borrow(workspace, NULL);
  BlScene *scene = bl_nodes_view.build(reader, request);
  g_assert_true(bl_reader_is_ok(reader));
  *cost_ms = now_ms() - start_ms;
  return scene;
}

static double paint_ms(const BlScene *scene, BlViewport viewport, int place, cairo_t *cr) {
  double start_ms = now_ms();
  viewport.playhead_ns = DURATION_NS / (PLACES + 1) * (place + 1);
  g_autoptr(BlPainter) painter = bl_painter_new(cr, &bl_light_theme, NULL, 1, false);
  scene->class->paint(scene, painter, &viewport);
  return now_ms() - start_ms;
}

void measure_cluster(cairo_t *cr) {
  BlViewRequest request = request_for((BlSpan){0, DURATION_NS});
  request.viewport.has_playhead = true;
  request.viewport.playhead_ns = DURATION_NS / 2;
  BlScene *scenes[2];
  double first_ms[2];
  double rest_ms[2];
  for (int i = 0; i < 2; i++) {
    g_autoptr(BlWorkspace) workspace =
        make_cluster(i ? "cluster-10m.beamline" : "cluster-100k.beamline", i ? 10000000 : 100000);
    BlViewRequest thorough = request;
    g_autoptr(BlScene) first = thorough.previous = build(workspace, &request, &first_ms[i]);
    thorough.is_quick = false;
    scenes[i] = build(workspace, &thorough, &rest_ms[i]);
  }
  double costs_ms[2][PLACES];
  for (int i = 0; i < 2 * PLACES; i++)
    costs_ms[i % 2][i / 2] = paint_ms(scenes[i % 2], request.viewport, i / 2, cr);
  double small_ms = median(costs_ms[0], PLACES);
  double large_ms = median(costs_ms[1], PLACES);
  printf("A replay frame of %d nodes: %.1f ms with 100,000 messages, %.1f ms with 10 M (the aim is 16 ms)\n"
         "  %6.2f times           target 1.25 or less  %s\n"
         "  Once for each range: %.0f and %.0f ms to its first frame, then %.0f and %.0f ms for the rest\n",
         NODES, small_ms, large_ms, large_ms / small_ms, judge(large_ms <= 1.25 * small_ms), first_ms[0],
         first_ms[1], rest_ms[0], rest_ms[1]);
  bl_scene_unref(scenes[0]);
  bl_scene_unref(scenes[1]);
}
