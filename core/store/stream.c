#include "core/store/stream.h"

#include <string.h>

BlTrack bl_scheduler_track(uint32_t node, uint32_t number) {
  return (BlTrack){BL_STREAM_SCHEDULER, node * BL_SCHEDULER_SLOTS + number, node};
}

static uint64_t length_of(const BlRows *rows, uint32_t i) {
  return (uint64_t)(rows->times[i + 1] - rows->times[i]);
}

static uint64_t length_within(const BlRows *rows, uint32_t i, BlSpan span) {
  return (uint64_t)bl_span_length(bl_span_clip((BlSpan){rows->times[i], rows->times[i + 1]}, span));
}

static unsigned state_channel(const BlRows *rows, uint32_t i) {
  static const uint8_t channels[BL_N_STATES] = {
      [BL_STATE_ABSENT] = BL_STATES_CHANNELS,  [BL_STATE_ALIVE] = BL_CHANNEL_ALIVE,
      [BL_STATE_WAITING] = BL_CHANNEL_WAITING, [BL_STATE_RUNNABLE] = BL_CHANNEL_RUNNABLE,
      [BL_STATE_ACTIVE] = BL_CHANNEL_ACTIVE,   [BL_STATE_RUNNING] = BL_CHANNEL_RUNNING};
  uint64_t flags = rows->columns[BL_STATES_FLAGS][i];
  return flags & BL_FLAG_IN_GC ? BL_CHANNEL_GC : channels[bl_flags_state(flags)];
}

static unsigned scheduler_channel(const BlRows *rows, uint32_t i) {
  if (rows->columns[BL_SCHEDULER_PROCESS][i])
    return BL_SCHEDULER_RUNNING;
  if (rows->columns[BL_SCHEDULER_IS_UNTRACED][i])
    return BL_SCHEDULER_UNTRACED;
  return rows->columns[BL_SCHEDULER_IS_AWAKE][i] ? BL_SCHEDULER_AWAKE : BL_SCHEDULER_ASLEEP;
}

static inline void weigh_exclusive(BlRows *rows, unsigned channels,
                                   unsigned (*channel_of)(const BlRows *, uint32_t)) {
  uint8_t chosen[BL_CHUNK_ROWS];
  for (uint32_t i = 0; i < rows->count; i++)
    chosen[i] = (uint8_t)channel_of(rows, i);
  for (unsigned channel = 0; channel <= channels; channel++)
    memset(rows->columns[channel], 0, rows->count * sizeof(uint64_t));
  for (uint32_t i = 0; i < rows->count; i++)
    if (chosen[i] < channels)
      rows->columns[chosen[i]][i] = length_of(rows, i);
}

static void weigh_states(BlRows *rows) {
  weigh_exclusive(rows, BL_STATES_CHANNELS, state_channel);
}

static void weigh_scheduler(BlRows *rows) {
  weigh_exclusive(rows, BL_SCHEDULER_CHANNELS, scheduler_channel);
}

/* The peak is of the processes that could run. */
static void weigh_load(BlRows *rows) {
  for (uint32_t i = 0; i < rows->count; i++)
    rows->columns[BL_LOAD_COLUMNS][i] = rows->columns[BL_LOAD_RUNNING][i] +
                                        rows->columns[BL_LOAD_RUNNABLE][i] + rows->columns[BL_LOAD_ACTIVE][i];
  for (unsigned channel = 0; channel < BL_LOAD_COLUMNS; channel++)
    for (uint32_t i = 0; i < rows->count; i++)
      rows->columns[channel][i] *= length_of(rows, i);
}

static void total_states(const BlRows *rows, BlSpan span, BlTotals *totals) {
  uint64_t in_state[BL_N_STATES] = {0};
  for (uint32_t i = 0; i < rows->count; i++) {
    uint64_t flags = rows->columns[BL_STATES_FLAGS][i];
    uint64_t length_ns = length_within(rows, i, span);
    in_state[bl_flags_state(flags)] += length_ns;
    if (flags & BL_FLAG_IN_GC)
      totals->of[BL_FIGURE_GC_NS] += length_ns;
    if (rows->columns[BL_STATES_MIGRATED_FROM][i] && bl_span_contains(span, rows->times[i]))
      totals->of[BL_FIGURE_MIGRATIONS]++;
  }
  totals->of[BL_FIGURE_RUNNING_NS] += in_state[BL_STATE_RUNNING];
  totals->of[BL_FIGURE_RUNNABLE_NS] += in_state[BL_STATE_RUNNABLE];
  totals->of[BL_FIGURE_ACTIVE_NS] +=
      in_state[BL_STATE_RUNNING] + in_state[BL_STATE_RUNNABLE] + in_state[BL_STATE_ACTIVE];
  totals->of[BL_FIGURE_WAITING_NS] += in_state[BL_STATE_WAITING];
}

static void total_messages(const BlRows *rows, BlSpan span, BlTotals *totals) {
  for (uint32_t i = 0; i < rows->count; i++) {
    if (!bl_span_contains(span, rows->times[i + 1]))
      continue;
    unsigned count = rows->columns[BL_MESSAGES_IS_RECEIVE][i] ? BL_FIGURE_RECEIVED - BL_FIGURE_SENT : 0;
    totals->of[count]++;
    totals->of[count + 1] += rows->columns[BL_MESSAGES_SIZE][i];
  }
}

static void count_points(const BlRows *rows, BlSpan span, BlTotals *totals) {
  for (uint32_t i = 0; i < rows->count; i++)
    totals->of[0] += bl_span_contains(span, rows->times[i + 1]);
}

static void total_scheduler(const BlRows *rows, BlSpan span, BlTotals *totals) {
  for (uint32_t i = 0; i < rows->count; i++)
    totals->of[scheduler_channel(rows, i)] += length_within(rows, i, span);
}

static void total_load(const BlRows *rows, BlSpan span, BlTotals *totals) {
  BlTotals sum = {0};
  for (uint32_t i = 0; i < rows->count; i++) {
    uint64_t length_ns = length_within(rows, i, span);
    for (unsigned channel = 0; channel < BL_LOAD_COLUMNS; channel++)
      sum.of[channel] += rows->columns[channel][i] * length_ns;
  }
  bl_totals_add(totals, &sum);
}

static const struct {
  unsigned columns;
  unsigned channels;
  void (*weigh)(BlRows *rows);
  void (*total)(const BlRows *rows, BlSpan span, BlTotals *totals);
} streams[BL_N_STREAMS] = {
    [BL_STREAM_STATES] = {BL_STATES_COLUMNS, BL_STATES_CHANNELS, weigh_states, total_states},
    [BL_STREAM_MESSAGES] = {BL_MESSAGES_COLUMNS, 0, NULL, total_messages},
    [BL_STREAM_SCHEDULER] = {BL_SCHEDULER_COLUMNS, BL_SCHEDULER_CHANNELS, weigh_scheduler, total_scheduler},
    [BL_STREAM_LOAD] = {BL_LOAD_COLUMNS, BL_LOAD_COLUMNS, weigh_load, total_load},
    [BL_STREAM_CALLS] = {BL_CALLS_COLUMNS, 0, NULL, count_points},
    [BL_STREAM_ARROWS] = {BL_ARROWS_COLUMNS, 0, NULL, count_points},
    [BL_STREAM_STACKS] = {BL_STACKS_COLUMNS, 0, NULL, count_points},
    [BL_STREAM_SAMPLES] = {BL_SAMPLES_COLUMNS, 0, NULL, count_points},
    [BL_STREAM_SEGMENTS] = {0, 0, NULL, count_points},
    [BL_STREAM_MOVERS] = {1, 0, NULL, count_points},
    [BL_STREAM_SUMS] = {BL_SUMS_COLUMNS, 0, NULL, count_points},
    [BL_STREAM_TRAFFIC] = {BL_TRANSFER_COLUMNS, 0, NULL, count_points},
    [BL_STREAM_MIGRATIONS] = {BL_TRANSFER_COLUMNS, 0, NULL, count_points},
    [BL_STREAM_EXCHANGES] = {BL_TRANSFER_COLUMNS, 0, NULL, count_points},
    [BL_STREAM_READINGS] = {1, 0, NULL, count_points},
    [BL_STREAM_HEAPS] = {BL_HEAPS_COLUMNS, 0, NULL, count_points},
};

unsigned bl_stream_columns(BlStream stream) {
  return streams[stream].columns;
}

bool bl_stream_has_spans(BlStream stream) {
  return streams[stream].channels > 0 || stream == BL_STREAM_STACKS || stream == BL_STREAM_SEGMENTS ||
         stream == BL_STREAM_READINGS;
}

unsigned bl_stream_channels(BlStream stream) {
  return streams[stream].channels;
}

void bl_stream_weigh(BlStream stream, BlRows *rows) {
  streams[stream].weigh(rows);
}

void bl_stream_total(BlStream stream, const BlRows *rows, BlSpan span, BlTotals *totals) {
  streams[stream].total(rows, span, totals);
}

void bl_totals_add(BlTotals *sum, const BlTotals *part) {
  for (size_t i = 0; i < G_N_ELEMENTS(sum->of); i++)
    sum->of[i] += part->of[i];
}

void bl_figures_add_totals(BlFigures *figures, BlStream stream, const BlTotals *totals) {
  int first = stream == BL_STREAM_STATES ? 0 : BL_FIGURE_SENT;
  int end = stream == BL_STREAM_STATES ? BL_FIGURE_SENT : BL_N_FIGURES;
  for (int i = first; i < end; i++)
    if (figures->of[i] != BL_UNKNOWN)
      figures->of[i] = (int64_t)MIN((uint64_t)figures->of[i] + totals->of[i - first], (uint64_t)BL_TIME_MAX);
}
