#include "core/ingest/load-tracker.h"

typedef struct {
  BlTrack track;
  int64_t since_ns;
  uint64_t values[BL_LOAD_COLUMNS];
} Series;

struct BlLoadTracker {
  BlTrackWriter *writer;
  BlNode *node;
  Series load;
  Series schedulers[]; /* by number; the first is unused */
};

BlLoadTracker *bl_load_tracker_new(BlTrackWriter *writer, uint32_t node_id, BlNode *node) {
  BlLoadTracker *tracker = g_malloc0(sizeof(BlLoadTracker) + (node->schedulers + 1) * sizeof(Series));
  tracker->writer = writer;
  tracker->node = node;
  tracker->load.track = bl_load_track(node_id);
  for (uint32_t number = 1; number <= node->schedulers; number++)
    tracker->schedulers[number].track = bl_scheduler_track(node_id, number);
  return tracker;
}

void bl_load_tracker_free(BlLoadTracker *tracker) {
  g_free(tracker);
}

static void advance(BlLoadTracker *tracker, Series *series, int64_t time_ns) {
  if (time_ns <= series->since_ns)
    return;
  bl_track_writer_append(tracker->writer, series->track, (BlSpan){series->since_ns, time_ns}, series->values);
  series->since_ns = time_ns;
}

void bl_load_tracker_count(BlLoadTracker *tracker, int64_t time_ns, unsigned column, int change) {
  advance(tracker, &tracker->load, time_ns);
  tracker->load.values[column] += (uint64_t)change;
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

void bl_load_tracker_finish(BlLoadTracker *tracker) {
  advance(tracker, &tracker->load, tracker->node->duration_ns);
  for (uint32_t number = 1; number <= tracker->node->schedulers; number++)
    advance(tracker, &tracker->schedulers[number], tracker->node->duration_ns);
}
