/* The series that a recording has, and their plots. A plot reads every row of its series in the range. */
#pragma once

#include "core/analysis/plot.h"
#include "core/base/id-set.h"
#include "core/store/workspace.h"

bool bl_counters_exist(const BlRecording *recording);

/* BlSeries: the logs', each node's, and then the heaps of the first few of `processes`, which may be NULL.
 * A series has the same id whatever the processes. */
GArray *bl_counters_list(BlReader *reader, const BlIdSet *processes);

/* The one series with this id, or none. */
GArray *bl_counters_find(BlReader *reader, uint32_t id);

/* Adds to `found` the ids of those whose names fit the pattern, in which * is any text. Fails if there is
 * none. */
bool bl_counters_match(BlReader *reader, const BlIdSet *processes, const char *pattern, BlIdSet *found,
                       GError **error);

/* Plots over one range. It keeps what several of them share. */
typedef struct {
  BlReader *reader;
  BlSpan range;
  uint32_t columns;
  GPtrArray *run_queues;
  uint32_t run_queues_node;
} BlPlotter;

void bl_plotter_clear(BlPlotter *plotter);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(BlPlotter, bl_plotter_clear)

BlPlot *bl_plotter_plot(BlPlotter *plotter, const BlSeries *series);

/* The exact figures of a series within `span`, for a tooltip. */
void bl_counters_describe(GString *text, BlReader *reader, const BlSeries *series, BlSpan span);
