#include "core/analysis/run-queues.h"

typedef struct {
  uint32_t schedulers;
  GArray **changes; /* by scheduler; int64_t: twice the time, and 1 more for a process that joins the queue */
  BlTrack waiting;  /* the process whose wait for a scheduler has not been seen to end; owner 0 for none */
  BlSpan wait;
  GArray *open; /* BlRow: waits that outlast the range */

} Search;

bool bl_run_queues_can_be_derived(const BlNode *node) {
  return node->contents & BL_HAS_SCHEDULER_RUNS &&
         node->contents & (BL_HAS_PROCESS_PROFILE | BL_HAS_INFERRED_RUNNABLE);
}

/* Returns whether the wait goes on. */
static bool follow_wait(const BlRow *row, gpointer data) {
  Search *search = data;
  if (bl_flags_state(row->values[BL_STATES_FLAGS]) == BL_STATE_RUNNABLE &&
      !row->values[BL_STATES_MIGRATED_FROM]) {
    search->wait =
        (BlSpan){search->waiting.owner ? search->wait.from_ns : row->span.from_ns, row->span.to_ns};
    search->waiting = row->track;
    return true;
  }
  uint64_t scheduler = row->values[BL_STATES_SCHEDULER] - 1;
  const int64_t changes[] = {2 * MIN(search->wait.from_ns, BL_TIME_MAX) + 1,
                             2 * MIN(search->wait.to_ns, BL_TIME_MAX)};
  if (search->waiting.owner && scheduler >= 1 && scheduler <= search->schedulers && changes[0] < changes[1])
    g_array_append_vals(search->changes[scheduler - 1], changes, 2);
  search->waiting.owner = 0;
  return false;
}

static void leave_open(Search *search) {
  BlRow row = {.track = search->waiting, .span = search->wait};
  if (search->waiting.owner)
    g_array_append_val(search->open, row);
  search->waiting.owner = 0;
}

static bool see_state(const BlRow *row, gpointer data) {
  Search *search = data;
  if (row->track.owner != search->waiting.owner)
    leave_open(search);
  follow_wait(row, search);
  return true;
}

static int compare_changes(gconstpointer a, gconstpointer b) {
  return BL_COMPARE(*(const int64_t *)a, *(const int64_t *)b);
}

static BlPlot *plot_queue(GArray *changes, BlSpan life, BlSpan range, uint32_t columns) {
  BlPlot *plot = bl_plot_new(range, columns);
  g_array_sort(changes, compare_changes);
  int64_t length = 0;
  for (guint i = 0; i <= changes->len; i++) {
    int64_t change = i < changes->len ? g_array_index(changes, int64_t, i) : 2 * life.to_ns;
    if (change / 2 > life.from_ns)
      bl_plot_add(plot, (BlSpan){life.from_ns, change / 2}, (double)length);
    life.from_ns = MAX(life.from_ns, change / 2);
    length += change % 2 ? 1 : -1;
  }
  return plot;
}

GPtrArray *bl_run_queues_derive(BlReader *reader, uint32_t node, BlSpan range, uint32_t columns) {
  const BlNode *source = bl_recording_node(bl_reader_get_recording(reader), node);
  g_autoptr(GPtrArray) changes = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
  while (changes->len < source->schedulers)
    g_ptr_array_add(changes, g_array_new(FALSE, FALSE, sizeof(int64_t)));
  g_autoptr(GArray) open = g_array_new(FALSE, FALSE, sizeof(BlRow));
  Search search = {source->schedulers, (GArray **)changes->pdata, .open = open};
  bl_stream_visit_node(reader, BL_STREAM_STATES, node, (BlSpan){range.from_ns, range.to_ns + 1}, see_state,
                       &search);
  leave_open(&search);
  for (guint i = 0; i < open->len && bl_reader_is_ok(reader); i++) {
    search.waiting = g_array_index(open, BlRow, i).track;
    search.wait = g_array_index(open, BlRow, i).span;
    bl_track_visit(reader, search.waiting, (BlSpan){search.wait.to_ns, BL_TIME_MAX}, follow_wait, &search);
  }
  GPtrArray *plots = g_ptr_array_new_with_free_func((GDestroyNotify)bl_plot_unref);
  for (guint i = 0; i < changes->len; i++)
    g_ptr_array_add(plots, plot_queue(changes->pdata[i],
                                      (BlSpan){source->shift_ns, source->shift_ns + source->duration_ns},
                                      range, columns));
  return plots;
}
