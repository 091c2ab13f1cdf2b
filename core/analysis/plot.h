/* A quantity reduced to columns. Each keeps its least and its greatest value, so no spike is lost. */
#pragma once

#include "core/base/span.h"

typedef struct {
  double min, max;
  double area;
  double time_ns; /* for which it has a value */
} BlPlotColumn;

typedef struct {
  BlSpan span; /* Its last instant counts. */
  uint32_t columns;
  BlPlotColumn whole;
  int64_t samples;             /* values that begin within the span */
  double sum, least, greatest; /* of those */
  double last_step;            /* the latest value of bl_plot_add_steps() */
  bool is_rough;               /* It is from summaries, and has only means. */
  bool has_gaps;               /* Where it has no value, the node was not traced. */
  BlPlotColumn of[];
} BlPlot;

BlPlot *bl_plot_new(BlSpan span, uint32_t columns);
BlPlot *bl_plot_ref(BlPlot *plot);
void bl_plot_unref(BlPlot *plot);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BlPlot, bl_plot_unref)

/* The value holds for the span, which may be an instant. */
void bl_plot_add(BlPlot *plot, BlSpan span, double value);

/* Likewise, but it has no value outside `known`, whose BlSpans are in order. NULL stands for all time. */
void bl_plot_add_known(BlPlot *plot, const GArray *known, BlSpan span, double value);

/* Value i holds from times[i] to times[i + 1], where that is known. Each that differs from the one before it
 * counts as a sample. */
void bl_plot_add_steps(BlPlot *plot, const GArray *known, const int64_t *times, const uint64_t *values,
                       uint32_t count);

const BlPlotColumn *bl_plot_column_at(const BlPlot *plot, int64_t time_ns);

static inline bool bl_column_has_value(const BlPlotColumn *column) {
  return column->min <= column->max;
}

/* Over time; 0 if it has no value. */
static inline double bl_column_mean(const BlPlotColumn *column) {
  if (column->time_ns > 0)
    return CLAMP(column->area / column->time_ns, column->min, column->max);
  return bl_column_has_value(column) ? column->max : 0;
}
