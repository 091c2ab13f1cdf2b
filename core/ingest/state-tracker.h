/* Follows whether each of one node's processes and ports runs, could run or waits, by the rules in
 * docs/figures.md, and writes their tracks. */
#pragma once

#include "core/ingest/cast.h"
#include "core/ingest/load-tracker.h"

typedef struct BlStateTracker BlStateTracker;

BlStateTracker *bl_state_tracker_new(BlCast *cast, uint32_t node_id, BlNode *node, BlTrackWriter *writer,
                                     BlLoadTracker *load);
void bl_state_tracker_free(BlStateTracker *tracker);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BlStateTracker, bl_state_tracker_free)

/* The event's subject and peer are actors. Events that are not timed come first, at time 0. */
void bl_state_tracker_track(BlStateTracker *tracker, const BlEvent *event);

/* At a gap: it is taken to wait until a record shows that it runs. */
void bl_state_tracker_pause(BlStateTracker *tracker, uint32_t id, int64_t time_ns);
void bl_state_tracker_finish(BlStateTracker *tracker);
