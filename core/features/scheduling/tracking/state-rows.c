#include "core/features/scheduling/tracking/state-rows.h"
#include "core/features/scheduling/streams.h"

enum { MOST_HELD = 8 };

typedef struct {
  BlSpan span;
  BlStateValues values;
} Row;

struct BlHeldRows {
  BlHeldRows *next_spare;
  unsigned count;
  Row rows[MOST_HELD];
};

void bl_state_rows_clear(BlStateRows *rows) {
  for (BlHeldRows *spare; (spare = rows->spare); g_free(spare))
    rows->spare = spare->next_spare;
}

static bool is_in_gap(BlStateValues values) {
  return bl_flags_state(values.flags) == BL_STATE_WAITING ||
         bl_flags_state(values.flags) == BL_STATE_RUNNABLE;
}

static void write_row(const BlStateRows *rows, uint32_t actor, const Row *row, const BlWaking *waking) {
  uint64_t values[BL_STATES_COLUMNS] = {row->values.flags, row->values.scheduler, row->values.function,
                                        row->values.migrated_from};
  if (waking && is_in_gap(row->values)) {
    values[BL_STATES_CAUSE] = waking->cause | (waking->is_inferred ? BL_CAUSE_FLAG_INFERRED : 0);
    values[BL_STATES_WAKER] = waking->waker;
    values[BL_STATES_LABEL] = waking->label;
  }
  if (waking && waking->was_blocked && bl_flags_state(row->values.flags) == BL_STATE_WAITING) {
    values[BL_STATES_FLAGS] |= BL_FLAG_BLOCKED;
    values[BL_STATES_AWAITED] = waking->awaited;
  }
  bl_track_writer_append(rows->writer, (BlTrack){&bl_states_stream, actor, rows->node}, row->span, values);
}

void bl_state_rows_write(const BlStateRows *rows, uint32_t actor, BlSpan span, BlStateValues values) {
  write_row(rows, actor, &(Row){span, values}, NULL);
}

bool bl_state_rows_hold(BlStateRows *rows, BlHeldRows **held, BlSpan span, BlStateValues values) {
  if (!*held) {
    *held = rows->spare ? rows->spare : g_new0(BlHeldRows, 1);
    rows->spare = (*held)->next_spare;
    (*held)->count = 0;
  }
  (*held)->rows[(*held)->count++] = (Row){span, values};
  return (*held)->count < MOST_HELD;
}

bool bl_state_rows_have_wait(const BlHeldRows *held) {
  for (unsigned i = 0; held && i < held->count; i++)
    if (bl_flags_state(held->rows[i].values.flags) == BL_STATE_WAITING)
      return true;
  return false;
}

typedef struct {
  Row rows[3 * MOST_HELD];
  unsigned count;
} Redrawn;

static void add_part(Redrawn *redrawn, Row part, BlState state, uint32_t function) {
  if (bl_span_length(part.span) == 0 && !part.values.migrated_from)
    return;
  part.values.flags = (part.values.flags & BL_FLAG_IN_GC) | state;
  part.values.function = state == BL_STATE_WAITING ? function : 0;
  Row *last = redrawn->count > 0 ? &redrawn->rows[redrawn->count - 1] : NULL;
  if (last && last->values.flags == part.values.flags && !part.values.migrated_from)
    last->span.to_ns = part.span.to_ns;
  else
    redrawn->rows[redrawn->count++] = part;
}

/* What has been written of the node's counts stays, and so does the row within that time. */
static void redraw(const BlStateRows *rows, const Row *row, int64_t ready_ns, uint32_t function,
                   Redrawn *redrawn) {
  BlState was = bl_flags_state(row->values.flags);
  int64_t written_ns = CLAMP(bl_load_tracker_written_ns(rows->load), row->span.from_ns, row->span.to_ns);
  ready_ns = CLAMP(ready_ns, written_ns, row->span.to_ns);
  BlSpan wait = {written_ns, ready_ns};
  BlSpan queue = {ready_ns, row->span.to_ns};
  BlStateValues values = {.flags = row->values.flags};
  add_part(redrawn, (Row){{row->span.from_ns, written_ns}, row->values}, was, function);
  add_part(redrawn, (Row){wait, values}, BL_STATE_WAITING, function);
  add_part(redrawn, (Row){queue, values}, BL_STATE_RUNNABLE, function);
  BlSpan changed = was == BL_STATE_WAITING ? queue : wait;
  if (bl_span_length(changed) > 0)
    bl_load_tracker_correct(rows->load, changed, was == BL_STATE_WAITING ? 1 : -1);
}

void bl_state_rows_release(BlStateRows *rows, BlHeldRows **held, uint32_t actor, const BlWaking *waking,
                           bool redraws, uint32_t function) {
  BlHeldRows *all = g_steal_pointer(held);
  if (!all)
    return;
  Redrawn redrawn;
  redrawn.count = 0;
  for (const Row *row = all->rows; row < all->rows + all->count; row++) {
    if (redraws && is_in_gap(row->values))
      redraw(rows, row, waking->time_ns, function, &redrawn);
    else
      redrawn.rows[redrawn.count++] = *row;
  }
  for (unsigned i = 0; i < redrawn.count; i++)
    write_row(rows, actor, &redrawn.rows[i], waking);
  all->next_spare = rows->spare;
  rows->spare = all;
}

void bl_state_rows_write_open(const BlStateRows *rows, const BlHeldRows *held, uint32_t actor, BlSpan span,
                              BlStateValues values, const BlWaking *waking) {
  for (unsigned i = 0; held && i < held->count; i++)
    write_row(rows, actor, &held->rows[i], waking);
  if (bl_span_length(span) > 0)
    write_row(rows, actor, &(Row){span, values}, waking);
}
