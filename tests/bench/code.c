/* The targets for call stacks. */
#include "tests/bench/measure.h"

enum { RUNS = 3 };

static Cost tabulate(const char *program, const char *name) {
  g_autofree char *workspace = g_strconcat(name, ".beamline", NULL);
  Cost import = import_once(program, name);
  Cost report = run_once((const char *[]){program, "report", "functions", workspace, NULL});
  return (Cost){import.wall_ms + report.wall_ms, MAX(import.peak_mb, report.peak_mb)};
}

static void measure_against_fprof(const char *program) {
  double walls_ms[RUNS];
  double peak_mb = 0;
  Cost peer = {0};
  for (int i = 0; i < RUNS; i++) {
    Cost cost = tabulate(program, "fprof");
    walls_ms[i] = cost.wall_ms;
    peak_mb = MAX(peak_mb, cost.peak_mb);
    if (i == 0)
      peer = run_once((const char *[]){"erl", "-noshell", "-pa", ".", "-run", "callers", "main", "analysis",
                                       "any", "fprof.trc", "0", NULL});
  }
  g_autoptr(BlWorkspace) workspace = open_workspace("fprof.beamline");
  double wall_ms = median(walls_ms, RUNS);
  printf("An fprof trace of %" G_GINT64_FORMAT
         " records to the function table: %.2f s (%.2f to %.2f) and %.0f MB; fprof: %.2f s\n"
         "  %6.1f times faster    target 8 or more   %s\n",
         bl_workspace_get_recording(workspace)->records, wall_ms / 1000, walls_ms[0] / 1000,
         walls_ms[RUNS - 1] / 1000, peak_mb, peer.wall_ms / 1000, peer.wall_ms / wall_ms,
         judge(peer.wall_ms >= 8 * wall_ms));
}

/* Through connections with cold caches, and with the call tree still to be loaded. */
static double flame_ms(const char *path, int64_t part, int place, cairo_t *cr) {
  g_autoptr(BlWorkspace) workspace = open_workspace(path);
  int64_t duration_ns = bl_workspace_get_recording(workspace)->duration_ns;
  int64_t from_ns = (duration_ns - duration_ns / part) / (PLACES + 1) * (place + 1);
  BlViewRequest request = request_for((BlSpan){from_ns, from_ns + duration_ns / part});
  double start_ms = now_ms();
  draw(workspace, &bl_flame_view, &request, cr);
  return now_ms() - start_ms;
}

static void measure_flames(cairo_t *cr) {
  printf("A flame graph, %d x %d; the ratio's target is 2 or less\n  %-12s %9s %9s %6s\n", WIDTH, HEIGHT,
         "range", "1 M", "10 M", "ratio");
  for (int64_t part = 1; part <= 256; part *= part < 4 ? 2 : 4) {
    double costs_ms[2][PLACES];
    for (int i = 0; i < 2 * PLACES; i++)
      costs_ms[i % 2][i / 2] = flame_ms(i % 2 ? "10m.beamline" : "1m.beamline", part, i / 2, cr);
    double small_ms = median(costs_ms[0], PLACES);
    double large_ms = median(costs_ms[1], PLACES);
    printf("  1/%-10" G_GINT64_FORMAT " %6.1f ms %6.1f ms %6.2f  %s\n", part, small_ms, large_ms,
           large_ms / small_ms, judge(large_ms <= 2 * small_ms));
  }
}

/* Ten times the depth takes ten times as long if the cost is linear, and a hundred if it is quadratic. */
static void measure_recursion(const char *program) {
  const char *const names[] = {"deep-100k", "deep-1m"};
  double costs_ms[2];
  for (int i = 0; i < 2; i++) {
    g_autofree char *workspace = g_strconcat(names[i], ".beamline", NULL);
    costs_ms[i] =
        tabulate(program, names[i]).wall_ms +
        run_once((const char *[]){program, "convert", "folded", workspace, "-o", "-", NULL}).wall_ms +
        run_once((const char *[]){program, "export", "flame", workspace, "--keep-recursion", "-o", "-", NULL})
            .wall_ms +
        run_once((const char *[]){program, "export", "activities", workspace, "-o", "-", NULL}).wall_ms;
  }
  printf("Recursion, imported, tabulated, folded and drawn: %.2f s at 100,000 deep, %.2f s at 1,000,000\n"
         "  %6.1f times           target under 20    %s\n",
         costs_ms[0] / 1000, costs_ms[1] / 1000, costs_ms[1] / costs_ms[0],
         judge(costs_ms[1] < 20 * costs_ms[0]));
}

void measure_code(const char *program, cairo_t *cr) {
  measure_flames(cr);
  measure_against_fprof(program);
  measure_recursion(program);
}
