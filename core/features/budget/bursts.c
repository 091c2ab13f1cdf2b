#include "core/features/budget/bursts.h"

#include "core/base/units.h"
#include "core/features/counters/series-plots.h"
#include "core/store/tracks/tracks.h"

static BlSpan clip_to_node(BlReader *reader, uint32_t id, BlSpan range) {
  const BlNode *node = bl_recording_source(bl_reader_get_recording(reader), id);
  return bl_span_clip(range, bl_span_shift((BlSpan){0, MAX(node->duration_ns, 0)}, node->shift_ns));
}

static bool has_bursts(BlReader *reader, uint32_t node) {
  return bl_recording_source(bl_reader_get_recording(reader), node)->contents & BL_HAS_BURSTS;
}

double bl_bursts_share(BlReader *reader, uint32_t node, BlPaused what, BlSpan range) {
  range = clip_to_node(reader, node, range);
  if (!has_bursts(reader, node) || bl_span_length(range) == 0)
    return 1;
  BlTotals paused = bl_track_total(reader, bl_node_track(&bl_pauses_stream, node), range);
  return MAX(1 - bl_totals_get(&paused, what) / (double)bl_span_length(range), 0);
}

/* Takes a pause out of the last burst. */
static bool cut_out(const BlRow *row, gpointer data) {
  GArray *bursts = data;
  BlSpan *last = &g_array_index(bursts, BlSpan, bursts->len - 1);
  BlSpan after = {MAX(row->span.to_ns, last->from_ns), last->to_ns};
  if (!row->values[BL_PAUSED_EVENTS])
    return true;
  last->to_ns = MIN(row->span.from_ns, last->to_ns);
  if (last->to_ns <= last->from_ns)
    g_array_set_size(bursts, bursts->len - 1);
  if (after.to_ns > after.from_ns)
    g_array_append_val(bursts, after);
  return after.to_ns > after.from_ns;
}

GArray *bl_bursts_find(BlReader *reader, uint32_t node, BlSpan range) {
  GArray *bursts = g_array_append_vals(g_array_new(FALSE, FALSE, sizeof(BlSpan)), &range, 1);
  if (has_bursts(reader, node))
    bl_track_visit(reader, bl_node_track(&bl_pauses_stream, node), range, cut_out, bursts);
  return bursts;
}

BlSpan bl_bursts_find_latest(BlReader *reader, BlSpan range, double share) {
  BlSpan latest = {range.to_ns - (int64_t)(share * (double)bl_span_length(range)), range.to_ns};
  for (uint32_t node = 0; node < bl_reader_get_recording(reader)->nodes->len; node++) {
    g_autoptr(GArray) bursts = bl_bursts_find(reader, node, range);
    int64_t wanted_ns = (int64_t)(share * bl_bursts_share(reader, node, BL_PAUSED_EVENTS, range) *
                                  (double)bl_span_length(range));
    for (guint i = bursts->len; i-- > 0 && wanted_ns > 0;) {
      BlSpan burst = g_array_index(bursts, BlSpan, i);
      latest.from_ns = MIN(latest.from_ns, MAX(burst.from_ns, burst.to_ns - wanted_ns));
      wanted_ns -= bl_span_length(burst);
    }
  }
  return latest;
}

static int compare_to_burst(const void *span, const void *burst) {
  int64_t time_ns = ((const BlSpan *)span)->from_ns;
  return time_ns < ((const BlSpan *)burst)->from_ns ? -1 : time_ns >= ((const BlSpan *)burst)->to_ns;
}

GPtrArray *bl_bursts_find_all(BlReader *reader) {
  const BlRecording *recording = bl_reader_get_recording(reader);
  if (!(recording->contents & BL_HAS_BURSTS))
    return NULL;
  GPtrArray *bursts = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
  for (uint32_t id = 0; id < bl_recording_count_sources(recording); id++)
    g_ptr_array_add(bursts, bl_bursts_find(reader, id, BL_SPAN_ALL));
  return bursts;
}

bool bl_bursts_hold(const GArray *bursts, BlSpan span) {
  const BlSpan *burst =
      bursts->len > 0 ? bsearch(&span, bursts->data, bursts->len, sizeof span, compare_to_burst) : NULL;
  return burst && span.to_ns <= burst->to_ns;
}

double bl_recorder_cost(BlReader *reader, BlSpan range) {
  const BlRecording *recording = bl_reader_get_recording(reader);
  double most = -1;
  for (guint i = 0; i < recording->series->len; i++) {
    const BlSeries *series = &g_array_index(recording->series, BlSeries, i);
    BlSpan span = clip_to_node(reader, series->source, range);
    if (series->metric != BL_METRIC_RECORDER_COST || bl_span_length(span) == 0)
      continue;
    g_autoptr(BlPlot) plot = bl_series_plot(reader, series, span, 1);
    if (bl_column_has_value(&plot->of[0]))
      most = MAX(most, CLAMP(bl_column_mean(&plot->of[0]) / 100, 0, 1));
  }
  return most;
}

char *bl_budget_describe(BlReader *reader, BlSpan range) {
  double cost = bl_recorder_cost(reader, range);
  double shares[BL_PAUSES_COLUMNS] = {1, 1};
  for (uint32_t node = 0; node < bl_reader_get_recording(reader)->nodes->len; node++)
    for (BlPaused what = 0; what < BL_PAUSES_COLUMNS; what++)
      shares[what] = MIN(shares[what], bl_bursts_share(reader, node, what, range));
  GString *text = g_string_new(NULL);
  if (cost >= 0)
    g_string_append_printf(text, "The recorder took %s of the busiest scheduler’s time. ",
                           bl_format_ratio(cost).text);
  for (BlPaused what = 0; what < BL_PAUSES_COLUMNS; what++)
    if (shares[what] < 1)
      g_string_append_printf(text, "To keep to its budget, it %s for %s of the time. ",
                             what == BL_PAUSED_EVENTS ? "traced events" : "took requests",
                             bl_format_ratio(shares[what]).text);
  return text->len > 0 ? g_strchomp(g_string_free(text, FALSE)) : g_string_free(text, TRUE);
}
