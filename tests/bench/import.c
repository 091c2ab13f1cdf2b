/* The targets for importing. */
#include "tests/bench/measure.h"

#include <glib/gstdio.h>

enum { IMPORTS = 3 };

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
void measure_import(const char *program) {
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
  printf("  %6.1f times faster    target 8 or more, and the aim is 10  %s\n", peer_ms / wall_ms,
         judge(peer_ms / wall_ms >= 8));
  printf("  %6.0f MB at the peak  target under 200   %s\n", peak_mb, judge(peak_mb < 200));
  printf("  %6.2f bytes a record  target 7 or less   %s\n", bytes_each, judge(bytes_each <= 7));
  double finding_ms = median(findings_ms, IMPORTS);
  printf("Their findings: %.2f s\n  %6.2f of the import    target under 1     %s\n", finding_ms / 1000,
         finding_ms / wall_ms, judge(finding_ms < wall_ms));
}

static double import_ns_a_record(const char *program, const char *name, double *peak_mb) {
  g_autofree char *path = g_strconcat(name, ".beamline", NULL);
  Cost cost = import_once(program, name);
  g_autoptr(BlWorkspace) workspace = open_workspace(path);
  *peak_mb = cost.peak_mb;
  return cost.wall_ms * 1e6 / (double)bl_workspace_get_recording(workspace)->records;
}

/* The short imports stand on both sides of the long one, for the machine's drift. */
void measure_long_import(const char *program) {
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

typedef struct {
  cairo_t *cr;
  double shown_ms; /* 0 until it is */
} FirstTimeline;

static void draw_first(BlWorkspace *snapshot, gpointer data) {
  FirstTimeline *first = data;
  if (first->shown_ms > 0)
    return;
  BlViewRequest request = request_for(bl_recording_axis(bl_workspace_get_recording(snapshot)));
  draw(snapshot, &bl_timeline_view, &request, first->cr);
  first->shown_ms = now_ms();
}

void measure_first_timeline(cairo_t *cr) {
  double shares[IMPORTS];
  for (int i = 0; i < IMPORTS; i++) {
    FirstTimeline first = {cr, 0};
    double start_ms = now_ms();
    g_autoptr(BlWorkspace) workspace = bl_load_import(
        &(BlLoadRequest){.paths = (const char *[]){"10m.trc", NULL}, .listener = {draw_first, &first}},
        "watched.beamline", NULL);
    g_assert_true(workspace && first.shown_ms > 0);
    shares[i] = (first.shown_ms - start_ms) / (now_ms() - start_ms);
  }
  double share = median(shares, IMPORTS);
  printf("Their first timeline\n  %6.2f of the import    target 0.2 or less  %s\n", share,
         judge(share <= 0.2));
}

/* The same workload, recorded both ways. A second name keeps the spool when the recorder removes it. */
void measure_spool(const char *program) {
  const char *workload = "erl -noshell -pa . -run overhead main messages";
  g_autofree char *both =
      g_strdup_printf("rm -f spooled.trc; %s traced.trc && \"$0\" record -f -o kept.beamline -- "
                      "sh -c '%s; ln kept.beamline.1.spool spooled.trc'",
                      workload, workload);
  run_once((const char *[]){"sh", "-c", both, program, NULL});
  double costs_ns[2][IMPORTS];
  for (int i = 0; i < 2 * IMPORTS; i++)
    costs_ns[i % 2][i / 2] = import_ns_a_record(program, i % 2 ? "spooled" : "traced", &(double){0});
  double trace_ns = median(costs_ns[0], IMPORTS);
  double spool_ns = median(costs_ns[1], IMPORTS);
  printf("Import of a spool: %.1f M events a second, against %.1f M from a trace file\n"
         "  %6.2f times           target 1 or more  %s\n",
         1000 / spool_ns, 1000 / trace_ns, trace_ns / spool_ns, judge(spool_ns <= trace_ns));
}
