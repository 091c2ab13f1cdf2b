#include "core/features/scheduling/streams.h"

#include "core/store/workspace.h"

static uint64_t length_of(const BlRows *rows, uint32_t i) {
  return (uint64_t)(rows->times[i + 1] - rows->times[i]);
}

static unsigned state_channel(const BlRows *rows, uint32_t i) {
  static const uint8_t channels[BL_N_STATES] = {
      [BL_STATE_ABSENT] = BL_STATES_CHANNELS,  [BL_STATE_ALIVE] = BL_CHANNEL_ALIVE,
      [BL_STATE_WAITING] = BL_CHANNEL_WAITING, [BL_STATE_RUNNABLE] = BL_CHANNEL_RUNNABLE,
      [BL_STATE_ACTIVE] = BL_CHANNEL_ACTIVE,   [BL_STATE_RUNNING] = BL_CHANNEL_RUNNING};
  uint64_t flags = rows->columns[BL_STATES_FLAGS][i];
  if (flags & BL_FLAG_IN_GC)
    return BL_CHANNEL_GC;
  return flags & BL_FLAG_BLOCKED ? BL_CHANNEL_BLOCKED : channels[bl_flags_state(flags)];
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
      rows->columns[channel][i] =
          (uint64_t)((unsigned __int128)rows->columns[channel][i] * length_of(rows, i) >> rows->area_shift);
}

static void total_states(const BlRows *rows, BlSpan span, BlTotals *totals) {
  uint64_t in_state[BL_N_STATES] = {0};
  for (uint32_t i = 0; i < rows->count; i++) {
    uint64_t flags = rows->columns[BL_STATES_FLAGS][i];
    uint64_t length_ns = bl_rows_length_within(rows, i, span);
    in_state[bl_flags_state(flags)] += length_ns;
    if (flags & BL_FLAG_IN_GC)
      totals->of[BL_FIGURE_GC_NS] += length_ns;
    if (flags & BL_FLAG_BLOCKED)
      totals->of[BL_STATES_TOTAL_BLOCKED] += length_ns;
    if (rows->columns[BL_STATES_MIGRATED_FROM][i] && bl_span_contains(span, rows->times[i]))
      totals->of[BL_FIGURE_MIGRATIONS]++;
  }
  totals->of[BL_FIGURE_RUNNING_NS] += in_state[BL_STATE_RUNNING];
  totals->of[BL_FIGURE_RUNNABLE_NS] += in_state[BL_STATE_RUNNABLE];
  totals->of[BL_FIGURE_ACTIVE_NS] +=
      in_state[BL_STATE_RUNNING] + in_state[BL_STATE_RUNNABLE] + in_state[BL_STATE_ACTIVE];
  totals->of[BL_FIGURE_WAITING_NS] += in_state[BL_STATE_WAITING];
}

static void total_scheduler(const BlRows *rows, BlSpan span, BlTotals *totals) {
  for (uint32_t i = 0; i < rows->count; i++)
    totals->of[scheduler_channel(rows, i)] += bl_rows_length_within(rows, i, span);
}

static void total_load(const BlRows *rows, BlSpan span, BlTotals *totals) {
  unsigned __int128 areas[BL_MAX_CHANNELS] = {0};
  uint64_t lengths_ns[BL_CHUNK_ROWS];
  for (uint32_t i = 0; i < rows->count; i++)
    lengths_ns[i] = bl_rows_length_within(rows, i, span);
  for (unsigned channel = 0; channel < BL_LOAD_COLUMNS; channel++) {
    unsigned __int128 area = 0;
    for (uint32_t i = 0; i < rows->count; i++)
      area += (unsigned __int128)rows->columns[channel][i] * lengths_ns[i];
    areas[channel] = area;
  }
  BlTotals part = bl_totals_from_wide(areas);
  bl_totals_add(totals, &part);
}

static const char *spell_state(BlReader *reader, uint64_t flags) {
  return bl_state_name(bl_flags_state(flags));
}

static const char *spell_cause(BlReader *reader, uint64_t stored) {
  return bl_cause_name(bl_stored_cause(stored));
}

static bool is_absent(const BlRow *row) {
  return bl_flags_state(row->values[BL_STATES_FLAGS]) == BL_STATE_ABSENT;
}

static const BlSqlColumn state_columns[] = {
    {"state", BL_STATES_FLAGS, BL_SHOW_TEXT, .spell = spell_state},
    {"gc", BL_STATES_FLAGS, BL_SHOW_FLAG, .flag = BL_FLAG_IN_GC},
    {"scheduler", BL_STATES_SCHEDULER, .show = BL_SHOW_LESS_ONE},
    {"function", BL_STATES_FUNCTION, BL_SHOW_TEXT, .spell = bl_reader_get_function_name},
    {"cause", BL_STATES_CAUSE, BL_SHOW_TEXT, .spell = spell_cause},
    {"inferred", BL_STATES_CAUSE, BL_SHOW_FLAG, .flag = BL_CAUSE_FLAG_INFERRED},
    {"waker", BL_STATES_WAKER, .show = BL_SHOW_ID},
    {"waker_pid", BL_STATES_WAKER, .show = BL_SHOW_PID},
    {"waker_name", BL_STATES_WAKER, .show = BL_SHOW_NAME},
    {"label", BL_STATES_LABEL, BL_SHOW_TEXT, .spell = bl_reader_get_label},
    {"blocked", BL_STATES_FLAGS, BL_SHOW_FLAG, .flag = BL_FLAG_BLOCKED},
    {"awaited_pid", BL_STATES_AWAITED, .show = BL_SHOW_PID},
    {"awaited_name", BL_STATES_AWAITED, .show = BL_SHOW_NAME},
    {0},
};

const BlStream bl_states_stream = {
    .id = 0,
    .shape = BL_ROWS_INTERVALS,
    .owner = BL_OWNED_BY_ACTOR,
    .columns = BL_STATES_COLUMNS,
    .total = total_states,
    .first_figure = BL_FIGURE_RUNNING_NS,
    .figures = BL_FIGURE_SENT - BL_FIGURE_RUNNING_NS,
    .channels = BL_STATES_CHANNELS,
    .weigh = weigh_states,
    .table = "states",
    .sql_columns = state_columns,
    .is_hidden = is_absent,
};

const BlStream bl_scheduler_stream = {
    .id = 2,
    .shape = BL_ROWS_INTERVALS,
    .columns = BL_SCHEDULER_COLUMNS,
    .total = total_scheduler,
    .channels = BL_SCHEDULER_CHANNELS,
    .weigh = weigh_scheduler,
};

static const BlSqlColumn load_columns[] = {
    {"running", .index = BL_LOAD_RUNNING},
    {"runnable", .index = BL_LOAD_RUNNABLE},
    {"active", .index = BL_LOAD_ACTIVE},
    {"alive", .index = BL_LOAD_ALIVE},
    {"schedulers", .index = BL_LOAD_SCHEDULERS},
    {"untraced", .index = BL_LOAD_UNTRACED},
    {0},
};

const BlStream bl_load_stream = {
    .id = 3,
    .shape = BL_ROWS_INTERVALS,
    .owner = BL_OWNED_BY_NODE,
    .columns = BL_LOAD_COLUMNS,
    .stores_steps = true,
    .total = total_load,
    .channels = BL_LOAD_COLUMNS,
    .weigh = weigh_load,
    .table = "concurrency",
    .sql_columns = load_columns,
};
