/* What the state tracker knows of each actor. state-tracker.c updates that by the records, and actor-state.c
 * turns each change into spans, gaps and the node's load. */
#pragma once

#include "core/features/scheduling/tracking/run-order.h"
#include "core/features/scheduling/tracking/state-rows.h"
#include "core/features/scheduling/tracking/state-tracker.h"

typedef struct {
  BlActorEntry *member;
  uint32_t id;
  /* The span that is open. */
  int64_t since_ns;
  BlStateValues span;
  bool has_spans;
  /* The latest gap, until it has been explained. */
  bool is_gap_open;
  BlGap gap;
  BlHeldRows *held;
  /* What the records have said so far. */
  bool is_alive;
  bool has_exited;
  bool is_running;
  bool is_active; /* by its profile records, or else as far as is known yet */
  bool is_in_gc;
  bool is_lost;
  bool is_urgent;
  bool is_inferring; /* It has runs, and no profile records. */
  bool has_met_record;
  bool has_met_trace_record;
  bool has_sent_afar;
  bool is_counted_in_queue;
  bool has_changed_queue;
  bool is_listed; /* among those whom a pause makes unknown */
  uint8_t out_state;
  uint16_t scheduler;        /* of its latest run */
  uint16_t normal_scheduler; /* the last that was not dirty, or 0 */
  uint16_t queue;
  BlAwaited awaited;
  uint32_t location;
  uint32_t resumed_in; /* where its latest gap ended, which places a wait that began unseen */
  uint64_t ins;
  uint64_t trace_records_left; /* counted down from the input counts, if those are whole */
} BlActorState;

struct BlStateTracker {
  BlStateContext context;
  BlStateRows rows;
  BlPlaces places;
  BlQueues *queues;
  bool is_paused;
  bool pauses[2]; /* for another reason, and for the budget */
  bool has_out_states;
  int64_t now_ns;
  GArray *actors; /* BlActorState, by index */
  GArray *listed; /* uint32_t: the ids of those whose state has been known since the last pause */
};

/* NULL for an actor of another node, or for none. */
static inline BlActorState *bl_find_actor_state(const BlStateTracker *tracker, uint32_t id) {
  BlActorPlace place = tracker->context.actor_table->places[id];
  return place.node == tracker->context.node_id ? &g_array_index(tracker->actors, BlActorState, place.index)
                                                : NULL;
}

void bl_actor_count_in_queue(BlStateTracker *tracker, BlActorState *actor, bool is_in_queue, int64_t now_ns);

/* Writes the latest gap and what has followed it. `now_ns` ends one that no run has ended. */
void bl_actor_close_gap(BlStateTracker *tracker, BlActorState *actor, int64_t now_ns);

/* Starts a new span if the actor's state has changed. `migrated_from` is 0 unless it has just migrated. */
void bl_actor_settle(BlStateTracker *tracker, BlActorState *actor, int64_t time_ns, uint16_t migrated_from);

/* Something has been sent to it, or it has been spawned. A wait in the queue needs a run to end it. */
void bl_actor_wake(BlStateTracker *tracker, BlActorState *actor, BlWaking waking);

/* Its state is unknown from then on. */
void bl_actor_lose(BlStateTracker *tracker, BlActorState *actor, int64_t time_ns);
