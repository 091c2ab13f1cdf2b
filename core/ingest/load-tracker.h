/* Writes one node's counts over time, and a track for each of its schedulers. Times never go back. */
#pragma once

#include "core/model/recording.h"
#include "core/store/track-writer.h"

typedef struct BlLoadTracker BlLoadTracker;

BlLoadTracker *bl_load_tracker_new(BlTrackWriter *writer, uint32_t node_id, BlNode *node);
void bl_load_tracker_free(BlLoadTracker *tracker);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BlLoadTracker, bl_load_tracker_free)

/* `column` is one of BL_LOAD_*. */
void bl_load_tracker_count(BlLoadTracker *tracker, int64_t time_ns, unsigned column, int change);

void bl_load_tracker_start_run(BlLoadTracker *tracker, int64_t time_ns, uint16_t scheduler, uint32_t process);
void bl_load_tracker_end_run(BlLoadTracker *tracker, int64_t time_ns, uint16_t scheduler, uint32_t process);
void bl_load_tracker_set_awake(BlLoadTracker *tracker, int64_t time_ns, uint16_t scheduler, bool is_awake);

void bl_load_tracker_finish(BlLoadTracker *tracker);
