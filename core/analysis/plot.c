#include "core/analysis/plot.h"

#include <math.h>

BlPlot *bl_plot_new(BlSpan span, uint32_t columns) {
  BlPlot *plot = g_atomic_rc_box_alloc(sizeof(BlPlot) + columns * sizeof(BlPlotColumn));
  *plot =
      (BlPlot){span, columns, .whole = {INFINITY, -INFINITY, 0, 0}, .least = INFINITY, .greatest = -INFINITY};
  for (uint32_t i = 0; i < columns; i++)
    plot->of[i] = plot->whole;
  return plot;
}

BlPlot *bl_plot_ref(BlPlot *plot) {
  return g_atomic_rc_box_acquire(plot);
}

void bl_plot_unref(BlPlot *plot) {
  g_atomic_rc_box_release(plot);
}

static double place_of(const BlPlot *plot, int64_t time_ns) {
  return (double)(time_ns - plot->span.from_ns) * plot->columns / (double)MAX(bl_span_length(plot->span), 1);
}

static uint32_t index_of(const BlPlot *plot, double place) {
  return (uint32_t)CLAMP(place, 0, plot->columns - 1);
}

const BlPlotColumn *bl_plot_column_at(const BlPlot *plot, int64_t time_ns) {
  return &plot->of[index_of(plot, place_of(plot, time_ns))];
}

static void add_to_column(BlPlotColumn *column, double time_ns, double value) {
  *column = (BlPlotColumn){MIN(column->min, value), MAX(column->max, value), column->area + value * time_ns,
                           column->time_ns + time_ns};
}

void bl_plot_add(BlPlot *plot, BlSpan span, double value) {
  bool begins_within = span.from_ns >= plot->span.from_ns && span.from_ns <= plot->span.to_ns;
  span = bl_span_clip(span, plot->span);
  /* The bound keeps sums finite, whatever a damaged workspace holds. */
  if (!(fabs(value) <= 1e30) || (!begins_within && bl_span_length(span) == 0))
    return;
  if (begins_within) {
    plot->samples++;
    plot->sum += value;
    plot->least = MIN(plot->least, value);
    plot->greatest = MAX(plot->greatest, value);
  }
  add_to_column(&plot->whole, (double)bl_span_length(span), value);
  double left = place_of(plot, span.from_ns);
  double right = place_of(plot, span.to_ns);
  double column_ns = (double)bl_span_length(plot->span) / plot->columns;
  uint32_t index = index_of(plot, left);
  do
    add_to_column(&plot->of[index], (MIN(right, index + 1) - MAX(left, index)) * column_ns, value);
  while (++index < MIN(right, plot->columns));
}
