#include "core/features/scheduling/run-queues.h"

#include "core/base/sort.h"
#include "core/features/scheduling/concurrency.h"

/* A process's time in a run queue. */
typedef struct {
  BlTrack track;
  BlSpan span;
  bool has_ended;
  uint64_t scheduler; /* that it last ran on, as the states have it; 0 if that was before the range */
} Wait;

typedef struct {
  uint32_t schedulers;
  GArray **changes; /* by scheduler; int64_t: twice the time, and 1 more for a process that joins the queue */
  Wait wait;        /* of the process that is being read; empty while it is in no queue */
  GArray *open;     /* Wait: those whose queue only a later row tells */
} Search;

bool bl_run_queues_can_be_derived(const BlNode *node) {
  return node->contents & BL_HAS_SCHEDULER_RUNS &&
         node->contents & (BL_HAS_PROCESS_PROFILE | BL_HAS_INFERRED_RUNNABLE);
}

static void count_wait(Search *search, uint64_t stored_scheduler) {
  BlSpan span = search->wait.span;
  const int64_t changes[] = {2 * MIN(span.from_ns, BL_TIME_MAX) + 1, 2 * MIN(span.to_ns, BL_TIME_MAX)};
  if (stored_scheduler >= 2 && stored_scheduler - 1 <= search->schedulers && changes[0] < changes[1])
    g_array_append_vals(search->changes[stored_scheduler - 2], changes, 2);
  search->wait.span = (BlSpan){0};
  search->wait.has_ended = false;
}

/* Returns whether the wait's queue is still unknown. A run too short for the clock leaves no row unless it is
 * a migration, so it was on the scheduler of the runs before and after it. */
static bool follow_wait(const BlRow *row, gpointer data) {
  Search *search = data;
  Wait *wait = &search->wait;
  uint64_t scheduler = row->values[BL_STATES_SCHEDULER];
  uint64_t left = row->values[BL_STATES_MIGRATED_FROM];
  if (scheduler) {
    count_wait(search, wait->has_ended && left ? left + 1 : scheduler);
    wait->scheduler = scheduler > 1 ? scheduler : wait->scheduler;
  } else if (bl_flags_state(row->values[BL_STATES_FLAGS]) == BL_STATE_RUNNABLE && !wait->has_ended) {
    wait->span =
        (BlSpan){bl_span_length(wait->span) > 0 ? wait->span.from_ns : row->span.from_ns, row->span.to_ns};
  } else if (wait->scheduler) {
    count_wait(search, wait->scheduler);
  } else {
    wait->has_ended = bl_span_length(wait->span) > 0;
  }
  return bl_span_length(wait->span) > 0;
}

static void leave_open(Search *search, BlTrack next) {
  if (bl_span_length(search->wait.span) > 0)
    g_array_append_val(search->open, search->wait);
  search->wait = (Wait){.track = next};
}

static bool see_state(const BlRow *row, gpointer data) {
  Search *search = data;
  if (row->track.owner != search->wait.track.owner || search->wait.has_ended)
    leave_open(search, row->track);
  follow_wait(row, search);
  return true;
}

static BlPlot *plot_queue(GArray *changes, const GArray *traced, BlSpan life, BlSpan range,
                          uint32_t columns) {
  enum { STEPS = 1024 };
  BlPlot *plot = bl_plot_new(range, columns);
  bl_sort_numbers(changes);
  int64_t times[STEPS + 1] = {life.from_ns};
  uint64_t lengths[STEPS];
  uint32_t count = 0;
  uint64_t length = 0;
  for (guint i = 0; i <= changes->len; i++) {
    int64_t change = i < changes->len ? g_array_index(changes, int64_t, i) : 2 * life.to_ns;
    if (change / 2 > times[count]) {
      lengths[count++] = length;
      times[count] = change / 2;
    }
    if (count == STEPS || i == changes->len) {
      bl_plot_add_steps(plot, traced, times, lengths, count);
      times[0] = times[count];
      count = 0;
    }
    length += change % 2 ? 1 : (uint64_t)-1;
  }
  return plot;
}

GPtrArray *bl_run_queues_derive(BlReader *reader, uint32_t node, BlSpan range, uint32_t columns) {
  const BlNode *source = bl_recording_node(bl_reader_get_recording(reader), node);
  g_autoptr(GPtrArray) changes = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
  while (changes->len < source->schedulers)
    g_ptr_array_add(changes, g_array_new(FALSE, FALSE, sizeof(int64_t)));
  g_autoptr(GArray) open = g_array_new(FALSE, FALSE, sizeof(Wait));
  Search search = {source->schedulers, (GArray **)changes->pdata, .open = open};
  bl_stream_visit_node(reader, &bl_states_stream, node, (BlSpan){range.from_ns, range.to_ns + 1}, see_state,
                       &search);
  leave_open(&search, (BlTrack){0});
  for (guint i = 0; i < open->len && bl_reader_is_ok(reader); i++) {
    search.wait = g_array_index(open, Wait, i);
    bl_track_visit(reader, search.wait.track, (BlSpan){search.wait.span.to_ns, BL_TIME_MAX}, follow_wait,
                   &search);
  }
  g_autoptr(GArray) traced = bl_concurrency_find_traced(reader, node, range);
  GPtrArray *plots = g_ptr_array_new_with_free_func((GDestroyNotify)bl_plot_unref);
  for (guint i = 0; i < changes->len; i++)
    g_ptr_array_add(plots, plot_queue(changes->pdata[i], traced,
                                      (BlSpan){source->shift_ns, source->shift_ns + source->duration_ns},
                                      range, columns));
  return plots;
}
