#include "core/features/scheduling/concurrency.h"
#include "core/features/scheduling/streams.h"

const char *bl_concurrency_name(unsigned column) {
  static const char *const names[BL_LOAD_UNTRACED] = {
      "Running",        "Runnable",          "Active, runs untraced",
      "Active ports",   "Active schedulers", "On dirty schedulers",
      "Processes alive"};
  return names[column];
}

static bool is_recorded(BlContents contents, unsigned column) {
  switch (column) {
  case BL_LOAD_RUNNING:
    return contents & BL_HAS_RUNS;
  case BL_LOAD_RUNNABLE:
    return contents & BL_HAS_RUNS && contents & (BL_HAS_PROCESS_PROFILE | BL_HAS_INFERRED_RUNNABLE);
  case BL_LOAD_ACTIVE:
    return contents & BL_HAS_UNSPLIT_ACTIVE;
  case BL_LOAD_PORTS:
    return contents & BL_HAS_PORT_ACTIVITY;
  case BL_LOAD_SCHEDULERS:
    return contents & (BL_HAS_SCHEDULER_RUNS | BL_HAS_SCHEDULER_PROFILE);
  case BL_LOAD_DIRTY:
    return contents & BL_HAS_DIRTY_RUNS;
  default:
    return true;
  }
}

static int64_t time_of(const BlTotals *areas, unsigned column, int64_t most_ns) {
  return (int64_t)MIN((unsigned __int128)areas->of[column] << areas->shift, (uint64_t)most_ns);
}

BlConcurrency bl_concurrency_measure(BlReader *reader, BlSpan range) {
  const BlRecording *recording = bl_reader_get_recording(reader);
  int64_t length_ns = bl_span_length(bl_span_clip(range, (BlSpan){0, recording->duration_ns}));
  BlConcurrency concurrency = {0};
  bool is_any_traced = false;
  for (uint32_t node = 0; node < recording->nodes->len; node++) {
    BlTotals areas = bl_track_total(reader, bl_load_track(node), range);
    int64_t untraced_ns = time_of(&areas, BL_LOAD_UNTRACED, length_ns);
    concurrency.untraced_ns = MAX(concurrency.untraced_ns, untraced_ns);
    is_any_traced |= untraced_ns < length_ns;
    for (unsigned column = 0; column < BL_LOAD_UNTRACED; column++)
      concurrency.mean[column] += bl_totals_get(&areas, column) /
                                  (double)MAX(length_ns - (column == BL_LOAD_ALIVE ? 0 : untraced_ns), 1);
  }
  for (unsigned column = 0; column < BL_LOAD_UNTRACED; column++)
    if (length_ns == 0 || !is_recorded(recording->contents, column) ||
        (!is_any_traced && column != BL_LOAD_ALIVE && recording->nodes->len > 0))
      concurrency.mean[column] = -1;
  /* Samples show processes, but not their lives. */
  if (concurrency.mean[BL_LOAD_ALIVE] == 0 && !(recording->contents & BL_HAS_RUNS))
    concurrency.mean[BL_LOAD_ALIVE] = -1;
  return concurrency;
}

static bool add_if_traced(const BlRow *row, gpointer data) {
  GArray *spans = data;
  BlSpan *last = spans->len > 0 ? &g_array_index(spans, BlSpan, spans->len - 1) : NULL;
  if (row->values[BL_LOAD_UNTRACED])
    return true;
  if (last && last->to_ns == row->span.from_ns)
    last->to_ns = row->span.to_ns;
  else
    g_array_append_val(spans, row->span);
  return true;
}

GArray *bl_concurrency_find_traced(BlReader *reader, uint32_t node, BlSpan range) {
  if (bl_track_total(reader, bl_load_track(node), range).of[BL_LOAD_UNTRACED] == 0)
    return NULL;
  GArray *spans = g_array_new(FALSE, FALSE, sizeof(BlSpan));
  bl_track_visit(reader, bl_load_track(node), range, add_if_traced, spans);
  return spans;
}

BlSchedulerUse bl_scheduler_use(BlReader *reader, uint32_t node_id, uint32_t number, BlSpan range) {
  const BlNode *node = bl_recording_node(bl_reader_get_recording(reader), node_id);
  BlSchedulerUse use = {BL_UNKNOWN, BL_UNKNOWN, BL_UNKNOWN};
  if (node->duration_ns == BL_UNKNOWN)
    return use;
  use.range_ns =
      bl_span_length(bl_span_clip(range, bl_span_shift((BlSpan){0, node->duration_ns}, node->shift_ns)));
  bool needs_load = node->contents & BL_HAS_UNKNOWN_STATES || number == BL_DIRTY_SCHEDULER;
  BlTotals areas = needs_load ? bl_track_total(reader, bl_load_track(node_id), range) : (BlTotals){0};
  use.range_ns -= time_of(&areas, BL_LOAD_UNTRACED, use.range_ns);
  if (number == BL_DIRTY_SCHEDULER) {
    use.running_ns = time_of(&areas, BL_LOAD_DIRTY, BL_TIME_MAX);
    return use;
  }
  BlTotals totals = bl_track_total(reader, bl_scheduler_track(node_id, number), range);
  if (node->contents & BL_HAS_SCHEDULER_RUNS)
    use.running_ns = (int64_t)totals.of[BL_SCHEDULER_RUNNING];
  if (node->contents & BL_HAS_SCHEDULER_PROFILE)
    use.active_ns = (int64_t)(totals.of[BL_SCHEDULER_RUNNING] + totals.of[BL_SCHEDULER_AWAKE]);
  return use;
}
