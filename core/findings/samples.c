#include "core/findings/samples.h"

#include "core/features/counters/series-plots.h"

#include <math.h>

BlNodeSummary *bl_samples_find_node(const BlRangeSummary *summary, const BlSeries *series) {
  uint32_t node =
      bl_recording_find_own_node(summary->recording, bl_recording_source(summary->recording, series->source));
  return &summary->nodes[node == BL_NO_NODE ? series->source : node];
}

static BlPlot *plot_series(const BlRangeSummary *summary, const BlSeries *series) {
  return bl_series_plot(summary->reader, series, summary->range, BL_SLICES);
}

BlSlicedSeries bl_samples_read(const BlRangeSummary *summary, const BlSeries *series) {
  g_autoptr(BlPlot) plot = plot_series(summary, series);
  int first = 0;
  while (first < BL_SLICES - 1 && !bl_column_has_value(&plot->of[first]))
    first++;
  BlSlicedSeries sliced;
  for (int slice = 0; slice < BL_SLICES; slice++) {
    double mean = bl_column_mean(&plot->of[MAX(slice, first)]);
    sliced.of[slice] = mean > 0 ? MIN(mean, 1e15) : 0;
  }
  return sliced;
}

static BlSlicedSeries read_scaled(const BlRangeSummary *summary, const BlSeries *series, double scale,
                                  double less) {
  BlSlicedSeries sliced = bl_samples_read(summary, series);
  for (int slice = 0; slice < BL_SLICES; slice++)
    sliced.of[slice] = MAX(sliced.of[slice] * scale - less, 0);
  return sliced;
}

static void read_totals(const BlRangeSummary *summary, BlNodeSummary *node, const BlSeries *series,
                        uint32_t id) {
  if (series->metric == BL_METRIC_RUN_QUEUES) {
    node->queue_series = id;
  } else if (series->metric == BL_METRIC_SCHEDULERS_BUSY) {
    node->cpu_wanted = bl_samples_read(summary, series);
  } else if (series->metric == BL_METRIC_CPU_TIME) {
    node->cpu_got = bl_samples_read(summary, series);
    node->has_samples = true;
    node->cpu_series = id;
  } else if (series->metric == BL_METRIC_SCHEDULERS_ONLINE) {
    BlSlicedSeries online = bl_samples_read(summary, series);
    node->schedulers = bl_slices_peak(&online) >= 1
                           ? (uint32_t)MIN(node->schedulers, round(bl_slices_peak(&online)))
                           : node->schedulers;
  }
}

/* The recorder's own collector is apt to stand in a queue when a sample is taken. */
static void read_load(const BlRangeSummary *summary, BlNodeSummary *node, const BlSeries *series) {
  uint32_t number = bl_series_find_scheduler(series, BL_METRIC_SCHEDULER_BUSY);
  uint32_t queue = bl_series_find_scheduler(series, BL_METRIC_RUN_QUEUE);
  if (number > 0 && number <= node->node->schedulers) {
    node->of_scheduler[number - 1].busy = read_scaled(summary, series, 0.01, 0);
  } else if (queue > 0 && queue <= node->node->schedulers) {
    node->of_scheduler[queue - 1].queued = read_scaled(summary, series, 1, 1);
  } else if (series->metric == BL_METRIC_RUN_QUEUES) {
    g_autoptr(BlPlot) plot = plot_series(summary, series);
    node->normal = (BlUse){node->cpu_wanted, read_scaled(summary, series, 1, 1)};
    node->has_queues = true;
    node->least_episode_ns =
        BL_SAMPLES_IN_AN_EPISODE * bl_span_length(summary->range) / MAX(plot->samples, 1);
  } else if (series->metric == BL_METRIC_DIRTY_CPU_QUEUE) {
    node->dirty.queued = bl_samples_read(summary, series);
  } else if (series->metric == BL_METRIC_DIRTY_CPU_BUSY) {
    node->dirty.busy = bl_samples_read(summary, series);
  }
}

static bool needs_samples(const BlNodeSummary *node) {
  double sampled = bl_slices_mean(&node->cpu_wanted);
  return node->has_samples &&
         (!node->has_queues || node->traced_share < 1 || !(node->node->contents & BL_HAS_SCHEDULER_RUNS) ||
          bl_slices_mean(&node->normal.busy) < sampled / 3 - BL_IDLE_SHARE);
}

void bl_samples_add(BlRangeSummary *summary) {
  const GArray *all = summary->recording->series;
  for (guint i = 0; i < all->len; i++)
    read_totals(summary, bl_samples_find_node(summary, &g_array_index(all, BlSeries, i)),
                &g_array_index(all, BlSeries, i), i + 1);
  for (uint32_t id = 0; id < summary->recording->nodes->len; id++) {
    BlNodeSummary *node = &summary->nodes[id];
    if (!needs_samples(node))
      continue;
    for (guint i = 0; i < all->len; i++)
      if (bl_samples_find_node(summary, &g_array_index(all, BlSeries, i)) == node)
        read_load(summary, node, &g_array_index(all, BlSeries, i));
  }
}
