/* The streams of process states, of schedulers and of each node's load. All numbers here are stored. */
#pragma once

#include "core/store/tracks/stream.h"

/* What each process and port did. A gap between two runs is a waiting and a runnable interval, with its
 * cause. */
extern const BlStream bl_states_stream;
enum {
  BL_STATES_FLAGS,
  BL_STATES_SCHEDULER,     /* one more than its number; 0 if not known */
  BL_STATES_FUNCTION,      /* where it waits */
  BL_STATES_MIGRATED_FROM, /* the scheduler that it left, if the span starts with a migration */
  /* The rest is on the waiting and the runnable span of a gap between two runs. */
  BL_STATES_CAUSE,   /* a BlCause, with a flag if the moment at which it became runnable is inferred */
  BL_STATES_WAKER,   /* the sender, the port, the process that exited or the parent; or 0 */
  BL_STATES_LABEL,   /* of the message */
  BL_STATES_AWAITED, /* of a blocked wait: the process that has to answer, or 0 */
  BL_STATES_COLUMNS,
};
enum { BL_FLAGS_STATE_MASK = 7, BL_FLAG_IN_GC = 8, BL_FLAG_BLOCKED = 16 /* a wait for an answer */ };

/* Its totals are the actor's figures, and then the part of the waiting time in which it was blocked. */
enum { BL_STATES_TOTAL_BLOCKED = BL_FIGURE_SENT };
enum { BL_CAUSE_FLAG_INFERRED = 16 };

/* Its channels, of which one holds at a time. */
enum {
  BL_CHANNEL_RUNNING,
  BL_CHANNEL_GC,
  BL_CHANNEL_RUNNABLE,
  BL_CHANNEL_ACTIVE,
  BL_CHANNEL_WAITING,
  BL_CHANNEL_ALIVE,
  BL_CHANNEL_BLOCKED,
  BL_STATES_CHANNELS,
};

static inline BlCause bl_stored_cause(uint64_t stored) {
  return stored % BL_CAUSE_FLAG_INFERRED < BL_N_CAUSES ? (BlCause)(stored % BL_CAUSE_FLAG_INFERRED)
                                                       : BL_CAUSE_UNKNOWN;
}

/* Keeps a damaged workspace from passing for a state that does not exist. */
static inline BlState bl_flags_state(uint64_t flags) {
  return (flags & BL_FLAGS_STATE_MASK) < BL_N_STATES ? (BlState)(flags & BL_FLAGS_STATE_MASK)
                                                     : BL_STATE_ABSENT;
}

/* For each scheduler: the process that it runs, or 0; whether it is awake; and whether its node's tracing has
 * paused. */
extern const BlStream bl_scheduler_stream;
enum { BL_SCHEDULER_PROCESS, BL_SCHEDULER_IS_AWAKE, BL_SCHEDULER_IS_UNTRACED, BL_SCHEDULER_COLUMNS };

/* Its channels, of which one holds at a time. */
enum {
  BL_SCHEDULER_RUNNING,
  BL_SCHEDULER_AWAKE,
  BL_SCHEDULER_ASLEEP,
  BL_SCHEDULER_UNTRACED,
  BL_SCHEDULER_CHANNELS
};

static inline BlTrack bl_scheduler_track(uint32_t node, uint32_t number) {
  return (BlTrack){&bl_scheduler_stream, node * BL_SCHEDULER_SLOTS + number, node};
}

/* How many of each a node has. The columns are also its channels and its totals. */
extern const BlStream bl_load_stream;
enum {
  BL_LOAD_RUNNING,
  BL_LOAD_RUNNABLE,
  BL_LOAD_ACTIVE,
  BL_LOAD_PORTS,
  BL_LOAD_SCHEDULERS,
  BL_LOAD_DIRTY,
  BL_LOAD_ALIVE,
  BL_LOAD_UNTRACED, /* 1 while the node's tracing has paused */
  BL_LOAD_COLUMNS,
};

static inline BlTrack bl_load_track(uint32_t node) {
  return bl_node_track(&bl_load_stream, node);
}
