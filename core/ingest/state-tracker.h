/* Follows whether each of one node's processes and ports runs, could run or waits, and why, by the rules in
 * docs/figures.md, and writes their tracks. Nothing else decides a state. */
#pragma once

#include "core/ingest/cast.h"
#include "core/ingest/gap.h"
#include "core/ingest/load-tracker.h"

typedef struct {
  BlMember *members; /* by actor id */
  uint32_t first_id; /* of the node's actors */
  uint32_t count;
  uint32_t node_id;
  BlNode *node;
  BlTrackWriter *writer;
  BlLoadTracker *load;
  const BlKnownNames *names;
  bool is_traced_to_end; /* so a run that has no `out` lasted until then */
} BlStateContext;

typedef struct BlStateTracker BlStateTracker;

BlStateTracker *bl_state_tracker_new(BlStateContext context);
void bl_state_tracker_free(BlStateTracker *tracker);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BlStateTracker, bl_state_tracker_free)

/* The event's subject and peer are actors. Events that are not timed come first, at time 0. */
void bl_state_tracker_track(BlStateTracker *tracker, const BlEvent *event);

/* While the tracing has paused, a process that is born has no known state. */
void bl_state_tracker_set_paused(BlStateTracker *tracker, int64_t time_ns, bool is_paused);

/* Its state is unknown until a record shows it again. */
void bl_state_tracker_lose(BlStateTracker *tracker, uint32_t id, int64_t time_ns);
void bl_state_tracker_finish(BlStateTracker *tracker);
