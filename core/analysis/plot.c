#include "core/analysis/plot.h"

#include <math.h>

BlPlot *bl_plot_new(BlSpan span, uint32_t columns) {
  BlPlot *plot = g_atomic_rc_box_alloc(sizeof(BlPlot) + columns * sizeof(BlPlotColumn));
  *plot = (BlPlot){span,
                   columns,
                   .whole = {INFINITY, -INFINITY, 0, 0},
                   .least = INFINITY,
                   .greatest = -INFINITY,
                   .last_step = NAN};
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

static void spread(BlPlot *plot, BlSpan span, double value) {
  add_to_column(&plot->whole, (double)bl_span_length(span), value);
  double left = place_of(plot, span.from_ns);
  double right = place_of(plot, span.to_ns);
  double column_ns = (double)bl_span_length(plot->span) / plot->columns;
  uint32_t index = index_of(plot, left);
  do
    add_to_column(&plot->of[index], (MIN(right, index + 1) - MAX(left, index)) * column_ns, value);
  while (++index < MIN(right, plot->columns));
}

static bool begins_within(const BlPlot *plot, BlSpan span) {
  return span.from_ns >= plot->span.from_ns && span.from_ns <= plot->span.to_ns;
}

void bl_plot_add(BlPlot *plot, BlSpan span, double value) {
  BlSpan within = bl_span_clip(span, plot->span);
  /* The bound keeps sums finite, whatever a damaged workspace holds. */
  if (!(fabs(value) <= 1e30) || (!begins_within(plot, span) && bl_span_length(within) == 0))
    return;
  if (begins_within(plot, span)) {
    plot->samples++;
    plot->sum += value;
    plot->least = MIN(plot->least, value);
    plot->greatest = MAX(plot->greatest, value);
  }
  spread(plot, within, value);
}

/* The index of the first that ends after the time. */
static guint find_known(const GArray *known, int64_t time_ns) {
  guint low = 0;
  for (guint high = known->len; low < high;) {
    guint middle = (low + high) / 2;
    if (g_array_index(known, BlSpan, middle).to_ns > time_ns)
      high = middle;
    else
      low = middle + 1;
  }
  return low;
}

void bl_plot_add_known(BlPlot *plot, const GArray *known, BlSpan span, double value) {
  if (!known) {
    bl_plot_add(plot, span, value);
    return;
  }
  plot->has_gaps = true;
  for (guint i = find_known(known, span.from_ns);
       i < known->len && g_array_index(known, BlSpan, i).from_ns < span.to_ns; i++)
    bl_plot_add(plot, bl_span_clip(span, g_array_index(known, BlSpan, i)), value);
}

static void merge_column(BlPlotColumn *column, const BlPlotColumn *part) {
  *column = (BlPlotColumn){MIN(column->min, part->min), MAX(column->max, part->max),
                           column->area + part->area, column->time_ns + part->time_ns};
}

/* Adds the steps from `first` on that lie wholly in its column, and gives the first that does not. */
static uint32_t add_steps_within(BlPlot *plot, const int64_t *times, const uint64_t *values, uint32_t first,
                                 uint32_t count) {
  uint32_t index = index_of(plot, place_of(plot, times[first]));
  double width_ns = (double)bl_span_length(plot->span) * (index + 1) / plot->columns;
  int64_t edge_ns = MIN(plot->span.from_ns + (int64_t)width_ns, plot->span.to_ns);
  uint64_t least = UINT64_MAX, greatest = 0;
  unsigned __int128 area = 0;
  uint32_t end = first;
  for (; end < count && times[end + 1] <= edge_ns; end++) {
    least = MIN(least, values[end]);
    greatest = MAX(greatest, values[end]);
    area += (unsigned __int128)values[end] * (uint64_t)(times[end + 1] - times[end]);
  }
  if (end > first) {
    BlPlotColumn part = {(double)least, (double)greatest, (double)area, (double)(times[end] - times[first])};
    merge_column(&plot->of[index], &part);
    merge_column(&plot->whole, &part);
  }
  return end;
}

static void add_steps(BlPlot *plot, const int64_t *times, const uint64_t *values, uint32_t count) {
  for (uint32_t i = 0, end = 0; i < count && times[i] <= plot->span.to_ns; i = end) {
    BlSpan span = {times[i], times[i + 1]};
    bool counts = begins_within(plot, span);
    end = counts ? add_steps_within(plot, times, values, i, count) : i;
    if (end == i && (counts || span.to_ns > plot->span.from_ns))
      spread(plot, bl_span_clip(span, plot->span), (double)values[i]);
    end = MAX(end, i + 1);
    int64_t changes = counts && (double)values[i] != plot->last_step;
    for (uint32_t later = i + 1; later < end; later++)
      changes += values[later] != values[later - 1];
    plot->samples += changes;
    plot->last_step = (double)values[end - 1];
  }
}

void bl_plot_add_steps(BlPlot *plot, const GArray *known, const int64_t *times, const uint64_t *values,
                       uint32_t count) {
  if (!known) {
    add_steps(plot, times, values, count);
    return;
  }
  plot->has_gaps = true;
  for (uint32_t step = 0; step < count; step++) {
    BlSpan span = {times[step], times[step + 1]};
    for (guint i = find_known(known, span.from_ns);
         i < known->len && g_array_index(known, BlSpan, i).from_ns < span.to_ns; i++) {
      BlSpan part = bl_span_clip(span, g_array_index(known, BlSpan, i));
      add_steps(plot, (int64_t[]){part.from_ns, part.to_ns}, &values[step], 1);
    }
  }
}
