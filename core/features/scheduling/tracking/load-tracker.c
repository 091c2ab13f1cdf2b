#include "core/features/scheduling/tracking/load-tracker.h"
#include "core/features/scheduling/streams.h"

enum { MOST_HELD_CHANGES = 1 << 19 };

typedef struct {
  int64_t time_ns;
  int32_t change;
  uint32_t column;
} Change;

typedef struct {
  BlTrack track;
  int64_t since_ns;
  uint64_t values[BL_LOAD_COLUMNS];
} Series;

struct BlLoadTracker {
  BlTrackWriter *writer;
  BlNode *node;
  Series load;
  GArray *changes; /* in time order; only the first `held` are in use */
  guint held;
  GArray *corrections; /* in any order */
  bool is_paused;
  Series schedulers[]; /* by number; the first is unused */
};

static size_t size_for(const BlNode *node) {
  return sizeof(BlLoadTracker) + (node->schedulers + 1) * sizeof(Series);
}

BlLoadTracker *bl_load_tracker_new(BlTrackWriter *writer, uint32_t node_id, BlNode *node) {
  BlLoadTracker *tracker = g_malloc0(size_for(node));
  tracker->writer = writer;
  tracker->node = node;
  tracker->load.track = bl_load_track(node_id);
  tracker->changes = g_array_new(FALSE, FALSE, sizeof(Change));
  tracker->corrections = g_array_new(FALSE, FALSE, sizeof(Change));
  for (uint32_t number = 1; number <= node->schedulers; number++)
    tracker->schedulers[number].track = bl_scheduler_track(node_id, number);
  return tracker;
}

void bl_load_tracker_free(BlLoadTracker *tracker) {
  g_array_unref(tracker->changes);
  g_array_unref(tracker->corrections);
  g_free(tracker);
}

static void advance(BlLoadTracker *tracker, Series *series, int64_t time_ns) {
  if (time_ns <= series->since_ns)
    return;
  bl_track_writer_append(tracker->writer, series->track, (BlSpan){series->since_ns, time_ns}, series->values);
  series->since_ns = time_ns;
}

static int compare_times(gconstpointer a, gconstpointer b) {
  return BL_COMPARE(((const Change *)a)->time_ns, ((const Change *)b)->time_ns);
}

static void apply(BlLoadTracker *tracker, const Change *change) {
  advance(tracker, &tracker->load, change->time_ns);
  tracker->load.values[change->column] += (uint64_t)change->change;
}

/* Writes so many of the oldest changes, and the corrections among them. */
static void write_changes(BlLoadTracker *tracker, guint count, int64_t until_ns) {
  g_array_sort(tracker->corrections, compare_times);
  const Change *changes = (const Change *)tracker->changes->data;
  const Change *corrections = (const Change *)tracker->corrections->data;
  guint corrected = 0;
  for (guint i = 0; i <= count; i++) {
    int64_t time_ns = i < count ? changes[i].time_ns : until_ns;
    while (corrected < tracker->corrections->len && corrections[corrected].time_ns <= time_ns)
      apply(tracker, &corrections[corrected++]);
    if (i < count)
      apply(tracker, &changes[i]);
  }
  tracker->held -= count;
  if (count > 0)
    memmove(tracker->changes->data, changes + count, tracker->held * sizeof(Change));
  if (corrected > 0)
    g_array_remove_range(tracker->corrections, 0, corrected);
}

void bl_load_tracker_count(BlLoadTracker *tracker, int64_t time_ns, unsigned column, int change) {
  GArray *changes = tracker->changes;
  if (G_UNLIKELY(tracker->held == MOST_HELD_CHANGES))
    write_changes(tracker, tracker->held / 2, g_array_index(changes, Change, tracker->held / 2 - 1).time_ns);
  /* Appending to a GArray would cost more than all the rest. */
  if (G_UNLIKELY(tracker->held == changes->len))
    g_array_set_size(changes, MAX(2 * changes->len, 64));
  g_array_index(changes, Change, tracker->held++) = (Change){time_ns, change, column};
}

int64_t bl_load_tracker_written_ns(const BlLoadTracker *tracker) {
  return tracker->load.since_ns;
}

void bl_load_tracker_correct(BlLoadTracker *tracker, BlSpan span, int change) {
  const Change pair[] = {{span.from_ns, change, BL_LOAD_RUNNABLE}, {span.to_ns, -change, BL_LOAD_RUNNABLE}};
  g_array_append_vals(tracker->corrections, pair, G_N_ELEMENTS(pair));
}

static bool is_active(const Series *scheduler) {
  return scheduler->values[BL_SCHEDULER_PROCESS] || scheduler->values[BL_SCHEDULER_IS_AWAKE];
}

static void change_scheduler(BlLoadTracker *tracker, int64_t time_ns, uint16_t number, unsigned column,
                             uint32_t value) {
  Series *scheduler = &tracker->schedulers[number];
  if (scheduler->values[column] == value)
    return;
  bool was_active = is_active(scheduler);
  advance(tracker, scheduler, time_ns);
  scheduler->values[column] = value;
  if (is_active(scheduler) != was_active)
    bl_load_tracker_count(tracker, time_ns, BL_LOAD_SCHEDULERS, was_active ? -1 : 1);
}

void bl_load_tracker_start_run(BlLoadTracker *tracker, int64_t time_ns, uint16_t scheduler,
                               uint32_t process) {
  if (scheduler == BL_DIRTY_SCHEDULER) {
    tracker->node->contents |= BL_HAS_DIRTY_RUNS;
    bl_load_tracker_count(tracker, time_ns, BL_LOAD_DIRTY, 1);
  } else if (scheduler != BL_NO_SCHEDULER) {
    tracker->node->contents |= BL_HAS_SCHEDULER_RUNS;
    change_scheduler(tracker, time_ns, scheduler, BL_SCHEDULER_PROCESS, process);
  }
}

void bl_load_tracker_end_run(BlLoadTracker *tracker, int64_t time_ns, uint16_t scheduler, uint32_t process) {
  if (scheduler == BL_DIRTY_SCHEDULER)
    bl_load_tracker_count(tracker, time_ns, BL_LOAD_DIRTY, -1);
  else if (scheduler != BL_NO_SCHEDULER &&
           tracker->schedulers[scheduler].values[BL_SCHEDULER_PROCESS] == process)
    change_scheduler(tracker, time_ns, scheduler, BL_SCHEDULER_PROCESS, 0);
}

void bl_load_tracker_set_awake(BlLoadTracker *tracker, int64_t time_ns, uint16_t scheduler, bool is_awake) {
  if (scheduler == BL_DIRTY_SCHEDULER)
    return;
  tracker->node->contents |= BL_HAS_SCHEDULER_PROFILE;
  change_scheduler(tracker, time_ns, scheduler, BL_SCHEDULER_IS_AWAKE, is_awake);
}

void bl_load_tracker_set_paused(BlLoadTracker *tracker, int64_t time_ns, bool is_paused) {
  if (tracker->is_paused == is_paused)
    return;
  tracker->is_paused = is_paused;
  bl_load_tracker_count(tracker, time_ns, BL_LOAD_UNTRACED, is_paused ? 1 : -1);
  for (uint32_t number = 1; number <= tracker->node->schedulers; number++)
    change_scheduler(tracker, time_ns, (uint16_t)number, BL_SCHEDULER_IS_UNTRACED, is_paused);
}

void bl_load_tracker_write_before(BlLoadTracker *tracker, int64_t time_ns) {
  guint count = 0;
  while (count < tracker->held && g_array_index(tracker->changes, Change, count).time_ns < time_ns)
    count++;
  if (count > 0)
    write_changes(tracker, count, g_array_index(tracker->changes, Change, count - 1).time_ns);
}

static void write_all(BlLoadTracker *tracker, int64_t end_ns) {
  write_changes(tracker, tracker->held, INT64_MAX);
  advance(tracker, &tracker->load, end_ns);
  for (uint32_t number = 1; number <= tracker->node->schedulers; number++)
    advance(tracker, &tracker->schedulers[number], end_ns);
}

void bl_load_tracker_write_open(const BlLoadTracker *tracker, BlTrackWriter *writer, int64_t now_ns) {
  g_autoptr(BlLoadTracker) copy = g_memdup2(tracker, size_for(tracker->node));
  copy->writer = writer;
  copy->changes = g_array_copy(tracker->changes);
  copy->corrections = g_array_copy(tracker->corrections);
  write_all(copy, now_ns);
}

void bl_load_tracker_finish(BlLoadTracker *tracker) {
  write_all(tracker, tracker->node->duration_ns);
}
