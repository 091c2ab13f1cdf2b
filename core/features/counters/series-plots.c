#include "core/features/counters/series-plots.h"

#include "core/base/units.h"
#include "core/features/counters/streams.h"
#include "core/features/heaps/streams.h"
#include "core/features/scheduling/concurrency.h"
#include "core/features/scheduling/run-queues.h"
#include "core/store/shared-work.h"

typedef struct {
  const BlRecording *recording;
  const GPtrArray *list;
  BlSpan range;
  uint32_t columns;
  GArray *leaders; /* guint: the first series of each group that is read together */
  GPtrArray *plots;
} Plotting;

typedef struct {
  const Plotting *plotting;
  guint leader;
  GArray *traced; /* as bl_concurrency_find_traced() gives it */
} Group;

/* Births and exits are traced through every pause but the budget's. */
static bool is_known_in_pauses(const BlSeries *series, const BlRecording *recording) {
  return series->kind == BL_SERIES_LOAD && series->owner == BL_LOAD_ALIVE &&
         !(bl_recording_source(recording, series->source)->contents & BL_HAS_BURSTS);
}

static bool are_read_together(const BlSeries *a, const BlSeries *b) {
  return a == b || (a->kind == b->kind && a->source == b->source &&
                    (a->kind == BL_SERIES_LOAD || a->kind == BL_SERIES_RUN_QUEUE));
}

/* The next member of the group from `index` on, or NULL. */
static const BlSeries *find_member(const Group *group, guint *index) {
  const GPtrArray *list = group->plotting->list;
  for (; *index < list->len; ++*index)
    if (are_read_together(list->pdata[group->leader], list->pdata[*index]))
      return list->pdata[*index];
  return NULL;
}

static BlTrack track_of(const BlSeries *series) {
  if (series->kind == BL_SERIES_LOGGED)
    return (BlTrack){&bl_readings_stream, series->owner, series->source};
  if (series->kind == BL_SERIES_SCHEDULER)
    return bl_scheduler_track(series->source, series->owner);
  return bl_node_track(series->kind == BL_SERIES_LOAD ? &bl_load_stream : &bl_heaps_stream, series->source);
}

static void see_steps(BlRows *rows, gpointer data) {
  const Group *group = data;
  const BlSeries *series = NULL;
  for (guint index = group->leader; (series = find_member(group, &index)); index++) {
    uint64_t *values = rows->columns[series->kind == BL_SERIES_LOAD ? series->owner : BL_SCHEDULER_PROCESS];
    for (uint32_t i = 0; series->kind == BL_SERIES_SCHEDULER && i < rows->count; i++)
      values[i] = values[i] || rows->columns[BL_SCHEDULER_IS_AWAKE][i];
    bl_plot_add_steps(group->plotting->plots->pdata[index],
                      is_known_in_pauses(series, group->plotting->recording) ? NULL : group->traced,
                      rows->times, values, rows->count);
  }
}

static bool see_reading(const BlRow *row, gpointer plot) {
  bl_plot_add(plot, row->span, bl_real_decode(row->values[0]));
  return true;
}

/* A heap keeps its size from one collection to the next. */
typedef struct {
  BlPlot *plot;
  const GArray *traced;
  uint32_t process; /* 0 for the sum of all */
  int64_t since_ns; /* starts at BL_UNKNOWN */
  double words;
} Heap;

static void end_size(Heap *heap, int64_t time_ns) {
  if (heap->since_ns != BL_UNKNOWN)
    bl_plot_add_known(heap->plot, heap->traced, (BlSpan){heap->since_ns, time_ns}, heap->words);
  heap->since_ns = time_ns;
}

static bool see_collection(const BlRow *row, gpointer data) {
  Heap *heap = data;
  if (!heap->process || row->values[BL_HEAPS_PROCESS] == heap->process) {
    end_size(heap, row->span.from_ns);
    heap->words = (double)row->values[heap->process ? BL_HEAPS_WORDS : BL_HEAPS_SUM];
  }
  return true;
}

static void plot_heap(BlReader *reader, const BlSeries *series, const GArray *traced, BlPlot *plot) {
  const BlNode *source = bl_recording_source(bl_reader_get_recording(reader), series->source);
  Heap heap = {plot, traced, series->owner, BL_UNKNOWN, 0};
  bl_track_visit(reader, track_of(series), (BlSpan){0, plot->span.to_ns + 1}, see_collection, &heap);
  end_size(&heap, source->shift_ns + source->duration_ns);
}

static void plot_run_queues(BlReader *reader, const Group *group, uint32_t node) {
  const Plotting *plotting = group->plotting;
  g_autoptr(GPtrArray) queues = bl_run_queues_derive(reader, node, plotting->range, plotting->columns);
  const BlSeries *series = NULL;
  for (guint index = group->leader; (series = find_member(group, &index)); index++) {
    bl_plot_unref(plotting->plots->pdata[index]);
    plotting->plots->pdata[index] = bl_plot_ref(queues->pdata[series->owner - 1]);
  }
}

static void plot_group(BlReader *reader, guint worker, guint index, gpointer data) {
  const Plotting *plotting = data;
  guint leader = g_array_index(plotting->leaders, guint, index);
  const BlSeries *series = plotting->list->pdata[leader];
  g_autoptr(GArray) traced = series->kind == BL_SERIES_LOGGED || series->kind == BL_SERIES_RUN_QUEUE
                                 ? NULL
                                 : bl_concurrency_find_traced(reader, series->source, plotting->range);
  Group group = {plotting, leader, traced};
  BlPlot *plot = plotting->plots->pdata[group.leader];
  BlSpan span = {plotting->range.from_ns, plotting->range.to_ns + 1};
  if (series->kind == BL_SERIES_RUN_QUEUE)
    plot_run_queues(reader, &group, series->source);
  else if (series->kind == BL_SERIES_HEAP)
    plot_heap(reader, series, traced, plot);
  else if (series->kind == BL_SERIES_LOGGED)
    bl_track_visit(reader, track_of(series), span, see_reading, plot);
  else
    bl_track_visit_chunks(reader, track_of(series), span, see_steps, &group);
}

GPtrArray *bl_series_plot_all(BlReader *reader, const GPtrArray *list, BlSpan range, uint32_t columns) {
  g_autoptr(GArray) leaders = g_array_new(FALSE, FALSE, sizeof(guint));
  Plotting plotting = {bl_reader_get_recording(reader),
                       list,
                       range,
                       columns,
                       leaders,
                       g_ptr_array_new_with_free_func((GDestroyNotify)bl_plot_unref)};
  for (guint i = 0; i < list->len; i++) {
    const BlSeries *series = list->pdata[i];
    g_ptr_array_add(plotting.plots, bl_plot_new(range, columns));
    guint first = 0;
    while (!are_read_together(list->pdata[first], series))
      first++;
    /* Run queues take longest, so they start first. */
    if (first == i)
      g_array_insert_val(leaders, series->kind == BL_SERIES_RUN_QUEUE ? 0 : leaders->len, i);
  }
  bl_reader_share_work(reader, leaders->len, plot_group, &plotting);
  return plotting.plots;
}

BlPlot *bl_series_plot(BlReader *reader, const BlSeries *series, BlSpan range, uint32_t columns) {
  g_autoptr(GPtrArray) list = g_ptr_array_new();
  g_ptr_array_add(list, (gpointer)series);
  g_autoptr(GPtrArray) plots = bl_series_plot_all(reader, list, range, columns);
  return bl_plot_ref(plots->pdata[0]);
}

BlPlot *bl_series_plot_roughly(BlReader *reader, const BlSeries *series, BlSpan range, uint32_t columns) {
  if ((series->kind != BL_SERIES_LOAD && series->kind != BL_SERIES_SCHEDULER) || bl_span_length(range) == 0)
    return NULL;
  g_autoptr(BlSampler) sampler = bl_sampler_new(range, columns);
  bl_track_sample(reader, track_of(series), sampler);
  g_autoptr(BlCoverage) coverage = bl_sampler_take(sampler);
  BlPlot *plot = bl_plot_new(range, columns);
  plot->is_rough = true;
  double column_ns = (double)bl_span_length(range) / columns;
  for (uint32_t i = 0; i < coverage->count; i++) {
    const float *means = coverage->samples[i].mean;
    double left = coverage->first + i;
    bool is_load = series->kind == BL_SERIES_LOAD;
    double sum = is_load ? means[series->owner] : means[BL_SCHEDULER_RUNNING] + means[BL_SCHEDULER_AWAKE];
    double unknown = is_known_in_pauses(series, bl_reader_get_recording(reader))
                         ? 0
                         : means[is_load ? BL_LOAD_UNTRACED : BL_SCHEDULER_UNTRACED];
    if (unknown < 0.99)
      bl_plot_add(plot,
                  bl_span_shift((BlSpan){(int64_t)(left * column_ns), (int64_t)((left + 1) * column_ns)},
                                range.from_ns),
                  is_load && series->owner == BL_LOAD_ALIVE ? sum : sum / (1 - unknown));
  }
  return plot;
}

void bl_series_describe(GString *text, BlReader *reader, const BlSeries *series, BlSpan span) {
  g_autoptr(BlPlot) plot = bl_series_plot(reader, series, span, 1);
  const BlPlotColumn *whole = &plot->whole;
  g_string_append_printf(text, "\n%s: ", series->name);
  if (!bl_column_has_value(whole))
    g_string_append(text, "no value");
  else if (whole->min == whole->max)
    g_string_append(text, bl_format_quantity(whole->max, series->unit).text);
  else
    g_string_append_printf(text, "%s to %s, mean %s", bl_format_quantity(whole->min, series->unit).text,
                           bl_format_quantity(whole->max, series->unit).text,
                           bl_format_quantity(bl_column_mean(whole), series->unit).text);
}
