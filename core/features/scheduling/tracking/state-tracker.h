/* Follows whether each of one node's processes and ports runs, could run or waits, and why, and writes their
 * tracks. Nothing else decides a state. At the edges of a recording:
 *
 * - One that was there before waits until its first record.
 * - If its first record of scheduling is `out` or `inactive`, it ran or was active from its first record.
 * - If its last is `in`, it ran until its last trace record in a file, and to the end in a recording.
 * - If its last is `active`, it is active to the end.
 * - With no `in` or `out`, as with Percept, it has active and waiting time only.
 * - On a node with two clocks, that of most trace records is the axis, and the rest are counted at time 0. */
#pragma once

#include "core/features/scheduling/tracking/gap.h"
#include "core/features/scheduling/tracking/load-tracker.h"
#include "core/ingest/identity/actor-table.h"

typedef struct {
  BlActorTable *actor_table;
  uint32_t node_id;
  BlNode *node;
  BlTrackWriter *writer;
  BlLoadTracker *load;
  const BlKnownNames *names;
  bool is_whole; /* as in BlTrackerContext */
  bool is_traced_to_end;
} BlStateContext;

typedef struct BlStateTracker BlStateTracker;

BlStateTracker *bl_state_tracker_new(BlStateContext context);
void bl_state_tracker_free(BlStateTracker *tracker);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BlStateTracker, bl_state_tracker_free)

/* Takes up the node's new actors. To be called before the first event too. */
void bl_state_tracker_update(BlStateTracker *tracker);

/* The events are as a BlTracker gets them. */
void bl_state_tracker_track(BlStateTracker *tracker, const BlEvent *events, size_t count);

void bl_state_tracker_write_open(const BlStateTracker *tracker, BlTrackWriter *writer, int64_t now_ns);
void bl_state_tracker_finish(BlStateTracker *tracker);
