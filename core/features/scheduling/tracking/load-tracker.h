/* Writes one node's counts over time, and a track for each of its schedulers.
 *
 * When a process became runnable is often known only once it has run. So the counts are written some way
 * behind the events, and can be corrected until then. */
#pragma once

#include "core/model/recording.h"
#include "core/store/tracks/track-writer.h"

typedef struct BlLoadTracker BlLoadTracker;

BlLoadTracker *bl_load_tracker_new(BlTrackWriter *writer, uint32_t node_id, BlNode *node);
void bl_load_tracker_free(BlLoadTracker *tracker);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BlLoadTracker, bl_load_tracker_free)

/* `column` is one of BL_LOAD_*. Times never go back, here or in the functions for schedulers. */
void bl_load_tracker_count(BlLoadTracker *tracker, int64_t time_ns, unsigned column, int change);

/* The counts before this time have been written. */
int64_t bl_load_tracker_written_ns(const BlLoadTracker *tracker);

/* Changes the count of runnable processes within a span that has passed, but has not been written. */
void bl_load_tracker_correct(BlLoadTracker *tracker, BlSpan span, int change);

void bl_load_tracker_start_run(BlLoadTracker *tracker, int64_t time_ns, uint16_t scheduler, uint32_t process);
void bl_load_tracker_end_run(BlLoadTracker *tracker, int64_t time_ns, uint16_t scheduler, uint32_t process);
void bl_load_tracker_set_awake(BlLoadTracker *tracker, int64_t time_ns, uint16_t scheduler, bool is_awake);
void bl_load_tracker_set_paused(BlLoadTracker *tracker, int64_t time_ns, bool is_paused);

/* Gives up correcting the counts before a time. */
void bl_load_tracker_write_before(BlLoadTracker *tracker, int64_t time_ns);

void bl_load_tracker_write_open(const BlLoadTracker *tracker, BlTrackWriter *writer, int64_t now_ns);
void bl_load_tracker_finish(BlLoadTracker *tracker);
