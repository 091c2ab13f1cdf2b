#include "core/views/lanes/sampled.h"

#include "core/features/counters/series-plots.h"
#include "core/features/counters/streams.h"
#include "core/features/scheduling/streams.h"
#include "core/store/tracks/tracks.h"

#define HAS_STATES (BL_HAS_RUNS | BL_HAS_PROCESS_PROFILE)

static const BlSeries *find_series(const BlRecording *recording, uint32_t node, BlMetric metric,
                                   uint32_t scheduler) {
  for (guint i = 0; i < recording->series->len; i++) {
    const BlSeries *series = &g_array_index(recording->series, BlSeries, i);
    if (series->metric == metric && bl_series_find_scheduler(series, metric) == scheduler &&
        bl_recording_find_own_node(recording, bl_recording_source(recording, series->source)) == node)
      return series;
  }
  return NULL;
}

static const BlNode *find_log(const BlRecording *recording, uint32_t node) {
  for (guint i = 0; i < recording->logs->len; i++) {
    const BlNode *log = &g_array_index(recording->logs, BlNode, i);
    if (log->schedulers > 0 && g_str_equal(log->name, bl_recording_node(recording, node)->name) &&
        bl_recording_find_own_node(recording, log) == node)
      return log;
  }
  return NULL;
}

static BlSpan find_traced(const BlNode *node) {
  return node->contents & HAS_STATES ? (BlSpan){node->shift_ns, node->shift_ns + node->duration_ns}
                                     : (BlSpan){0};
}

/* A log begins and ends a moment apart from its trace, and that is not worth mixing the two for. */
bool bl_node_has_sampled_load(const BlRecording *recording, uint32_t node) {
  const BlNode *log = find_log(recording, node);
  BlSpan traced = find_traced(bl_recording_node(recording, node));
  return log && (bl_span_length(traced) == 0 || log->duration_ns > bl_span_length(traced) + BL_SECOND_NS / 2);
}

bool bl_sampled_load_matters(const BlRecording *recording) {
  for (uint32_t node = 0; node < recording->nodes->len; node++)
    if (bl_node_has_sampled_load(recording, node))
      return true;
  return false;
}

typedef struct {
  BlSampler *sampler;
  BlSpan traced;
  double factors[BL_MAX_CHANNELS];
  double bases[BL_MAX_CHANNELS];
} Pouring;

static bool pour_reading(const BlRow *row, gpointer data) {
  const Pouring *pouring = data;
  double value = bl_real_decode(row->values[0]);
  for (unsigned channel = 0; channel < BL_MAX_CHANNELS; channel++) {
    double height = pouring->bases[channel] + value * pouring->factors[channel];
    bl_sampler_hold(pouring->sampler, bl_span_clip(row->span, (BlSpan){0, pouring->traced.from_ns}), channel,
                    height);
    bl_sampler_hold(pouring->sampler, bl_span_clip(row->span, (BlSpan){pouring->traced.to_ns, INT64_MAX}),
                    channel, height);
  }
  return true;
}

static void pour(BlReader *reader, uint32_t node, BlMetric metric, uint32_t scheduler, Pouring pouring) {
  const BlRecording *recording = bl_reader_get_recording(reader);
  const BlSeries *series =
      bl_node_has_sampled_load(recording, node) ? find_series(recording, node, metric, scheduler) : NULL;
  pouring.traced = find_traced(bl_recording_node(recording, node));
  if (series)
    bl_track_visit(reader, (BlTrack){&bl_readings_stream, series->owner, series->source},
                   bl_sampler_get_span(pouring.sampler), pour_reading, &pouring);
}

void bl_sampled_load_add(BlReader *reader, uint32_t node, BlSampler *sampler) {
  pour(reader, node, BL_METRIC_SCHEDULERS_BUSY, 0,
       (Pouring){sampler, .factors = {[BL_LOAD_RUNNING] = 1, [BL_LOAD_SCHEDULERS] = 1}});
  pour(reader, node, BL_METRIC_RUN_QUEUES, 0, (Pouring){sampler, .factors = {[BL_LOAD_RUNNABLE] = 1}});
}

void bl_sampled_scheduler_add(BlReader *reader, uint32_t node, uint32_t scheduler, BlSampler *sampler) {
  pour(reader, node, BL_METRIC_SCHEDULER_BUSY, scheduler,
       (Pouring){sampler, .factors = {[BL_SCHEDULER_RUNNING] = 0.01, [BL_SCHEDULER_ASLEEP] = -0.01},
                 .bases = {[BL_SCHEDULER_ASLEEP] = 1}});
}

bool bl_sampled_describe(GString *text, BlReader *reader, uint32_t node, uint32_t scheduler, BlSpan span) {
  const BlRecording *recording = bl_reader_get_recording(reader);
  if (!bl_node_has_sampled_load(recording, node) ||
      bl_span_length(bl_span_clip(span, find_traced(bl_recording_node(recording, node)))) > 0)
    return false;
  const BlMetric metrics[] = {scheduler ? BL_METRIC_SCHEDULER_BUSY : BL_METRIC_SCHEDULERS_BUSY,
                              scheduler ? BL_METRIC_RUN_QUEUE : BL_METRIC_RUN_QUEUES};
  g_string_append_printf(text, "\nSampled on %s", bl_recording_node(recording, node)->name);
  for (size_t i = 0; i < G_N_ELEMENTS(metrics); i++) {
    const BlSeries *series = find_series(recording, node, metrics[i], scheduler);
    if (series)
      bl_series_describe(text, reader, series, span);
  }
  return true;
}
