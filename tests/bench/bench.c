/* Measures the targets in docs/performance.md, and exits 1 if one is missed.
 * usage: benchmarks core|harm|scale PROGRAM FOLDER, where ./dev has put the recordings and the compiled
 * Erlang modules. */
#include "tests/bench/measure.h"

#include <glib/gstdio.h>

enum { IMPORTS = 3, OPENINGS = 21 };

static double fold_ms(int64_t records) {
  g_autofree char *output = NULL;
  char *rest = NULL;
  if (!g_spawn_command_line_sync("erl -noshell -pa . -run peer_fold main 10m.trc", &output, NULL, NULL,
                                 NULL) ||
      g_ascii_strtoll(output, &rest, 10) != records)
    g_error("dbg:trace_client did not read the same records");
  return g_ascii_strtod(rest, NULL) / 1000;
}

/* Imports and folds take turns, so that a change in the machine's speed meets both. */
static void measure_import(const char *program) {
  double walls_ms[IMPORTS];
  double peers_ms[IMPORTS];
  double findings_ms[IMPORTS];
  double peak_mb = 0;
  int64_t records = 0;
  for (int i = 0; i < IMPORTS; i++) {
    Cost cost = import_once(program, "10m");
    g_autoptr(BlWorkspace) workspace = open_workspace("10m.beamline");
    records = bl_workspace_get_recording(workspace)->records;
    walls_ms[i] = cost.wall_ms;
    peers_ms[i] = fold_ms(records);
    findings_ms[i] =
        run_once((const char *[]){program, "report", "findings", "10m.beamline", "-o", "findings.txt", NULL})
            .wall_ms;
    peak_mb = MAX(peak_mb, cost.peak_mb);
  }
  double wall_ms = median(walls_ms, IMPORTS);
  double peer_ms = median(peers_ms, IMPORTS);
  GStatBuf status;
  g_assert_cmpint(g_stat("10m.beamline", &status), ==, 0);
  double bytes_each = (double)status.st_size / (double)records;
  printf("Import of %" G_GINT64_FORMAT
         " records on %u cores: %.2f s (%.2f to %.2f); dbg:trace_client: %.2f s (%.2f to %.2f)\n",
         records, g_get_num_processors(), wall_ms / 1000, walls_ms[0] / 1000, walls_ms[IMPORTS - 1] / 1000,
         peer_ms / 1000, peers_ms[0] / 1000, peers_ms[IMPORTS - 1] / 1000);
  printf("  %6.1f times faster    target 5 or more, and the aim is 10  %s\n", peer_ms / wall_ms,
         judge(peer_ms / wall_ms >= 5));
  printf("  %6.0f MB at the peak  target under 500   %s\n", peak_mb, judge(peak_mb < 500));
  printf("  %6.2f bytes a record  target 12 or less  %s\n", bytes_each, judge(bytes_each <= 12));
  double finding_ms = median(findings_ms, IMPORTS);
  printf("Their findings: %.2f s\n  %6.2f of the import    target under 1     %s\n", finding_ms / 1000,
         finding_ms / wall_ms, judge(finding_ms < wall_ms));
}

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

static double import_ns_a_record(const char *program, const char *name, double *peak_mb) {
  g_autofree char *path = g_strconcat(name, ".beamline", NULL);
  Cost cost = import_once(program, name);
  g_autoptr(BlWorkspace) workspace = open_workspace(path);
  *peak_mb = cost.peak_mb;
  return cost.wall_ms * 1e6 / (double)bl_workspace_get_recording(workspace)->records;
}

/* The short imports stand on both sides of the long one, for the machine's drift. */
static void measure_long_import(const char *program) {
  double short_ns[2 * IMPORTS];
  double long_ns = 0;
  double peak_mb = 0;
  for (int i = 0; i < 2 * IMPORTS; i++) {
    long_ns = i == IMPORTS ? import_ns_a_record(program, "100m", &peak_mb) : long_ns;
    short_ns[i] = import_ns_a_record(program, "10m", &(double){0});
  }
  double ratio = long_ns / median(short_ns, G_N_ELEMENTS(short_ns));
  printf("Import of 100 M records: %.0f ns for each, against %.0f ns at 10 M\n", long_ns, long_ns / ratio);
  printf("  %6.2f times           target 1.3 or less  %s\n", ratio, judge(ratio <= 1.3));
  printf("  %6.0f MB at the peak  target under 1,000  %s\n", peak_mb, judge(peak_mb < 1000));
}

static void measure_core(const char *program, cairo_t *cr) {
  measure_import(program);
  measure_frames("10m.beamline", "10 M", cr);
  measure_opening(cr);
  measure_crowd(program, cr);
  measure_code(program, cr);
  measure_cluster(cr);
  measure_recorder(program);
}

int main(int argc, char **argv) {
  if (argc != 4 || g_chdir(argv[3]) != 0)
    g_error("usage: benchmarks core|scale PROGRAM FOLDER");
  const char *program = argv[2];
  g_setenv("BEAMLINE_LAYOUT_PROGRAM", program, TRUE);
  setvbuf(stdout, NULL, _IOLBF, 0);
  if (g_str_equal(argv[1], "harm")) {
    measure_harm(program);
    return all_met ? 0 : 1;
  }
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
