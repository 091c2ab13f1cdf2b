/* Measures the targets in docs/performance.md, and exits 1 if one is missed.
 * usage: benchmarks PART PROGRAM FOLDER, where ./dev has put the recordings and the compiled
 * Erlang modules. */
#include "tests/bench/measure.h"

#include <glib/gstdio.h>

enum { OPENINGS = 21 };

typedef struct {
  const char *path;
  BlWorkspace *workspace;
  BlActorList *actor_list;
} Subject;

static Subject open_subject(const char *path) {
  Subject subject = {path, open_workspace(path), NULL};
  g_autoptr(BlReader) reader = bl_workspace_borrow(subject.workspace, NULL);
  subject.actor_list = bl_actor_list_load(reader);
  return subject;
}

static void close_subject(Subject *subject) {
  bl_actor_list_unref(subject->actor_list);
  bl_workspace_unref(subject->workspace);
}

/* The lanes are put in order outside the timing, and the frame reads through connections with cold caches. */
static double frame_ms(const Subject *subject, BlSpan range, bool folds, double scroll_share, cairo_t *cr) {
  g_autoptr(BlReader) reader = bl_workspace_borrow(subject->workspace, NULL);
  g_autoptr(BlRangeFigures) figures = bl_range_figures_new(reader, subject->actor_list, range);
  BlLaneOptions options = {.sort = {BL_SORT_BUSY, true}, .folds_crowds = folds};
  g_autoptr(BlLaneOrder) order = bl_lane_order_new(bl_reader_get_recording(reader), figures, &options);
  BlViewRequest request = request_for(range);
  request.order = order;
  request.viewport.scroll_y = scroll_share * order->processes.lanes->len * 22;
  g_autoptr(BlWorkspace) cold = open_workspace(subject->path);
  double start_ms = now_ms();
  draw(cold, &bl_timeline_view, &request, cr);
  return now_ms() - start_ms;
}

static int64_t duration_of(const Subject *subject) {
  return bl_workspace_get_recording(subject->workspace)->duration_ns;
}

static void measure_zoom(const Subject subjects[2], const char *name, const int64_t lengths_ns[2],
                         cairo_t *cr) {
  double costs_ms[2][PLACES];
  for (int place = 0; place < PLACES; place++) {
    for (int i = 0; i < 2; i++) {
      int64_t from_ns = (duration_of(&subjects[i]) - lengths_ns[i]) / (PLACES + 1) * (place + 1);
      costs_ms[i][place] = frame_ms(&subjects[i], (BlSpan){from_ns, from_ns + lengths_ns[i]}, true, 0, cr);
    }
  }
  double small_ms = median(costs_ms[0], PLACES);
  double large_ms = median(costs_ms[1], PLACES);
  printf("  %-12s %6.1f ms %6.1f ms %6.2f  %s\n", name, small_ms, large_ms, large_ms / small_ms,
         judge(large_ms <= 2 * small_ms));
}

static void measure_frames(const char *path, const char *title, cairo_t *cr) {
  Subject subjects[] = {open_subject("1m.beamline"), open_subject(path)};
  printf("A timeline frame, %d x %d; the ratio's target is 2 or less\n  %-12s %9s %9s %6s\n", WIDTH, HEIGHT,
         "range", "1 M", title, "ratio");
  for (int64_t part = 1; part <= 65536; part *= 4) {
    g_autofree char *name = g_strdup_printf("1/%" G_GINT64_FORMAT, part);
    measure_zoom(subjects, name,
                 (const int64_t[]){duration_of(&subjects[0]) / part, duration_of(&subjects[1]) / part}, cr);
  }
  measure_zoom(subjects, "10 us", (const int64_t[]){10000, 10000}, cr);
  close_subject(&subjects[0]);
  close_subject(&subjects[1]);
}

static void measure_opening(cairo_t *cr) {
  const char *const paths[] = {"1m.beamline", "10m.beamline"};
  double costs_ms[2][OPENINGS];
  for (int i = 0; i < 2 * OPENINGS; i++) {
    double start_ms = now_ms();
    g_autoptr(BlWorkspace) workspace = open_workspace(paths[i % 2]);
    BlViewRequest request = request_for(bl_recording_axis(bl_workspace_get_recording(workspace)));
    draw(workspace, &bl_timeline_view, &request, cr);
    request.viewport.height = 48;
    draw(workspace, &bl_range_bar_view, &request, cr);
    costs_ms[i % 2][i / 2] = now_ms() - start_ms;
  }
  double small_ms = median(costs_ms[0], OPENINGS);
  double large_ms = median(costs_ms[1], OPENINGS);
  printf("Opening a workspace to its first frame: %.1f ms at 1 M, %.1f ms at 10 M\n  %6.2f times  target 2 "
         "or less  %s\n",
         small_ms, large_ms, large_ms / small_ms, judge(large_ms <= 2 * small_ms));
}

/* From the workspace's name to the painted page, with Graphviz's layout. */
static void measure_diagram(const char *name, const BlView *view, BlGrouping grouping, double import_ms,
                            cairo_t *cr) {
  double start_ms = now_ms();
  Subject crowd = open_subject("crowd.beamline");
  g_autoptr(BlReader) reader = bl_workspace_borrow(crowd.workspace, NULL);
  BlViewRequest request = request_for((BlSpan){0, duration_of(&crowd) + 1});
  g_autoptr(BlRangeFigures) figures = bl_range_figures_new(reader, crowd.actor_list, request.viewport.range);
  request.figures = figures;
  g_autoptr(GBytes) options =
      g_bytes_new(&(BlMessageGraphOptions){.grouping = grouping}, sizeof(BlMessageGraphOptions));
  request.options = view == &bl_messages_view ? options : NULL;
  draw(crowd.workspace, view, &request, cr);
  double cost_ms = now_ms() - start_ms;
  printf("  %-20s %5.0f ms, %.2f of the import  target under 1  %s\n", name, cost_ms, cost_ms / import_ms,
         judge(cost_ms < import_ms));
  close_subject(&crowd);
}

static void measure_crowd(const char *program, cairo_t *cr) {
  Cost cost = import_once(program, "crowd");
  Subject crowd = open_subject("crowd.beamline");
  double costs_ms[PLACES];
  for (int place = 0; place < PLACES; place++)
    costs_ms[place] =
        frame_ms(&crowd, (BlSpan){0, duration_of(&crowd) + 1}, false, (double)place / PLACES, cr);
  printf("100,000 live processes: import %.2f s and %.0f MB; a frame while scrolling %.1f ms\n",
         cost.wall_ms / 1000, cost.peak_mb, median(costs_ms, PLACES));
  close_subject(&crowd);
  measure_diagram("tree", &bl_tree_view, BL_BY_ENTRY, cost.wall_ms, cr);
  measure_diagram("graph by entry point", &bl_messages_view, BL_BY_ENTRY, cost.wall_ms, cr);
  measure_diagram("graph by process", &bl_messages_view, BL_BY_PROCESS, cost.wall_ms, cr);
}

static void measure_core(const char *program, cairo_t *cr) {
  measure_import(program);
  measure_first_timeline(cr);
  measure_spool(program);
  measure_pairing();
  measure_frames("10m.beamline", "10 M", cr);
  measure_opening(cr);
  measure_crowd(program, cr);
  measure_code(program, cr);
  measure_cluster(cr);
  measure_recorder(program);
}

int main(int argc, char **argv) {
  if (argc != 4 || g_chdir(argv[3]) != 0)
    g_error("usage: benchmarks PART PROGRAM FOLDER");
  const char *program = argv[2];
  g_setenv("BEAMLINE_LAYOUT_PROGRAM", program, TRUE);
  setvbuf(stdout, NULL, _IOLBF, 0);
  static const struct {
    const char *part;
    void (*measure)(const char *program);
  } of_vms[] = {{"harm", measure_harm},         {"stacks", measure_split}, {"stacks", measure_cost_of_stacks},
                {"requests", measure_requests}, {"soak", measure_soak},    {"what-if", measure_predictions}};
  g_autofree char *quoted = g_shell_quote(program);
  for (size_t i = 0; i < G_N_ELEMENTS(of_vms); i++)
    if (g_str_equal(argv[1], of_vms[i].part))
      of_vms[i].measure(quoted);
  if (g_str_equal(argv[1], "what-if"))
    measure_replay(program);
  if (g_str_equal(argv[1], "dump"))
    measure_crash_dump(program);
  if (g_str_equal(argv[1], "migrate"))
    measure_migration(program);
  if (!g_str_equal(argv[1], "core") && !g_str_equal(argv[1], "scale"))
    return all_met ? 0 : 1;
  cairo_surface_t *surface = cairo_image_surface_create(CAIRO_FORMAT_RGB24, WIDTH, HEIGHT);
  cairo_t *cr = cairo_create(surface);
  import_once(program, "1m");
  if (g_str_equal(argv[1], "core")) {
    measure_core(program, cr);
  } else {
    measure_long_import(program);
    measure_frames("100m.beamline", "100 M", cr);
  }
  cairo_destroy(cr);
  cairo_surface_destroy(surface);
  return all_met ? 0 : 1;
}
