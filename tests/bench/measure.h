/* What the benchmarks share. They run in the folder of the recordings. */
#pragma once

#include "core/features/cluster/views/views.h"
#include "core/features/code/views/views.h"
#include "core/features/counters/views/views.h"
#include "core/features/messages/views/views.h"
#include "core/features/processes/views/views.h"
#include "core/load/load.h"

#include <stdio.h>

enum { WIDTH = 1600, HEIGHT = 900, PLACES = 15 };

extern bool all_met;

/* Notes whether a target was met, and gives the word for it. */
const char *judge(bool is_met);

double now_ms(void);

/* Sorts the values. */
double median(double *values, size_t count);

typedef struct {
  double wall_ms;
  double peak_mb;
} Cost;

Cost run_once(const char *const *arguments);

/* Runs a command line that has to succeed, and gives what it printed. */
char *dup_output(const char *format, ...) G_GNUC_PRINTF(1, 2);

/* From NAME.trc to NAME.beamline. */
Cost import_once(const char *program, const char *name);

BlWorkspace *open_workspace(const char *path);
BlViewRequest request_for(BlSpan range);

/* Builds and paints, as the window does for each frame. */
void draw(BlWorkspace *workspace, const BlView *view, const BlViewRequest *request, cairo_t *cr);

void measure_import(const char *program);
void measure_long_import(const char *program);
void measure_first_timeline(cairo_t *cr);
void measure_spool(const char *program);
void measure_pairing(void);
void measure_cluster(cairo_t *cr);
void measure_code(const char *program, cairo_t *cr);
void measure_recorder(const char *program);
void measure_crash_dump(const char *program);
void measure_migration(const char *program);
void measure_replay(const char *beamline);

/* These take the program quoted for a shell. */
void measure_split(const char *program);
void measure_requests(const char *program);
void measure_soak(const char *program);
void measure_cost_of_stacks(const char *program);
void measure_harm(const char *program);
void measure_predictions(const char *beamline);
