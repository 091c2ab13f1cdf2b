/* The kinds of event stream, their columns, and what they add up to. All numbers here are stored.
 *
 * A track is the rows of one stream for one owner, in time order. A row has one time. In a stream of
 * spans that is where the span ends, and it starts where the row before it ended. So a chunk of rows
 * needs nothing from its neighbours. */
#pragma once

#include "core/base/limits.h"
#include "core/model/actor.h"

typedef enum {
  BL_STREAM_STATES,    /* spans; the owner is an actor */
  BL_STREAM_MESSAGES,  /* points; the owner is an actor */
  BL_STREAM_SCHEDULER, /* spans; the owner is bl_scheduler_track()'s */
  BL_STREAM_LOAD,      /* spans; the owner is a node */
  BL_STREAM_CALLS,     /* points, at the replies; the owner is the actor that was called */
  BL_STREAM_ARROWS,    /* points; the owner is a chart */
  BL_STREAM_STACKS,    /* spans; the owner is a process */
  BL_STREAM_SAMPLES,   /* points; the owner is a process, or 0 */
  /* What all the processes of a node did, in segments of time. Points stand at their segment's end. */
  BL_STREAM_SEGMENTS, /* spans with no columns; the owner is a node */
  BL_STREAM_MOVERS,   /* points: each process whose stack changed in the segment; the owner is a node */
  BL_STREAM_SUMS,     /* points; the owner is bl_sums_track()'s */
  /* Transfers: points, whose owner is a source. A trace's migrations and exchanges are in its actors' tracks.
   */
  BL_STREAM_TRAFFIC,    /* between sites, at the send */
  BL_STREAM_MIGRATIONS, /* between schedulers */
  BL_STREAM_EXCHANGES,  /* messages between schedulers */
  BL_STREAM_READINGS,   /* spans, each up to the next reading; the owner is a series */
  BL_STREAM_HEAPS,      /* points; the owner is a node */
  BL_N_STREAMS,
} BlStream;

/* Columns of BL_STREAM_STATES. */
enum {
  BL_STATES_FLAGS,
  BL_STATES_SCHEDULER,     /* one more than its number; 0 if not known */
  BL_STATES_FUNCTION,      /* where it waits */
  BL_STATES_MIGRATED_FROM, /* the scheduler that it left, if the span starts with a migration */
  /* The rest is on the waiting and the runnable span of a gap between two runs. */
  BL_STATES_CAUSE, /* a BlCause, with a flag if the moment at which it became runnable is inferred */
  BL_STATES_WAKER, /* the sender, the port, the process that exited or the parent; or 0 */
  BL_STATES_LABEL, /* of the message */
  BL_STATES_COLUMNS,
};
enum { BL_FLAGS_STATE_MASK = 7, BL_FLAG_IN_GC = 8 };
enum { BL_CAUSE_FLAG_INFERRED = 16 };

/* Columns of BL_STREAM_MESSAGES. */
enum {
  BL_MESSAGES_IS_RECEIVE,
  BL_MESSAGES_SIZE,
  BL_MESSAGES_LABEL,
  BL_MESSAGES_PEER,       /* the actor at the other end, or 0 */
  BL_MESSAGES_ROLE,       /* with flags for BlEvent's is_cut, is_shared and is_unread */
  BL_MESSAGES_DELAY,      /* of a paired receive: one more than the nanoseconds since its send; else 0 */
  BL_MESSAGES_SCHEDULERS, /* of a paired receive: the sender's × BL_SCHEDULER_SLOTS + the receiver's; or 0 */
  BL_MESSAGES_COLUMNS,
};

enum { BL_ROLE_FLAG_CUT = 16, BL_ROLE_FLAG_SHARED = 32, BL_ROLE_FLAG_UNREAD = 64 };

/* Columns of BL_STREAM_CALLS. A call that is never answered stands at the end of the recording. */
enum { BL_CALLS_LATENCY, BL_CALLS_CALLER, BL_CALLS_LABEL, BL_CALLS_IS_ANSWERED, BL_CALLS_COLUMNS };

static inline bool bl_stream_is_of_actors(BlStream stream) {
  return stream == BL_STREAM_STATES || stream == BL_STREAM_MESSAGES || stream == BL_STREAM_CALLS ||
         stream == BL_STREAM_STACKS;
}

/* Columns of BL_STREAM_ARROWS, each a label. */
enum { BL_ARROWS_FROM, BL_ARROWS_TO, BL_ARROWS_LABEL, BL_ARROWS_COLUMNS };

/* Columns of BL_STREAM_STACKS. The flags are a BlStackEntry, and above it how many frames deeper the real
 * stack is than the call tree's, which folds deep recursion. */
enum { BL_STACKS_STACK, BL_STACKS_FLAGS, BL_STACKS_COLUMNS };
enum { BL_STACKS_ENTRY_MASK = 3, BL_STACKS_FOLDED_SHIFT = 2 };

/* Whether a span starts with a new innermost frame. An inferred one had no call record. */
typedef enum { BL_ENTRY_NONE, BL_ENTRY_CALL, BL_ENTRY_INFERRED } BlStackEntry;

/* Columns of BL_STREAM_SAMPLES. */
enum { BL_SAMPLES_STACK, BL_SAMPLES_PROFILE, BL_SAMPLES_MEASURE, BL_SAMPLES_WEIGHT, BL_SAMPLES_COLUMNS };

/* Columns of BL_STREAM_SUMS. Level 0 also counts the processes that rested on the stack throughout. */
enum { BL_SUMS_STACK, BL_SUMS_OWN, BL_SUMS_CALLS, BL_SUMS_RESTING, BL_SUMS_COLUMNS };
enum { BL_SUM_LEVELS = 6 };

/* A sum ends where the number of segments is a multiple of this. */
static inline uint32_t bl_segments_in_sum(unsigned level) {
  return 1U << 3 * level;
}

/* Columns of transfers. */
enum {
  BL_TRANSFER_FROM,
  BL_TRANSFER_TO,
  BL_TRANSFER_COUNT,
  BL_TRANSFER_BYTES,
  BL_TRANSFER_LABEL,    /* of a message; of a migration, its pid's number and, 32 bits up, its serial */
  BL_TRANSFER_RECEIVED, /* of a paired message: one more than the time on its receiver's clock; else 0 */
  BL_TRANSFER_COLUMNS,
};

/* Columns of BL_STREAM_HEAPS, in words: a process's heap after a change, and the sum of all. */
enum { BL_HEAPS_PROCESS, BL_HEAPS_WORDS, BL_HEAPS_SUM, BL_HEAPS_COLUMNS };

/* The column of BL_STREAM_READINGS is a double with its bytes reversed, so that a round one is small. */
static inline uint64_t bl_reading_encode(double value) {
  return GUINT64_SWAP_LE_BE(((union {
                              double value;
                              uint64_t bits;
                            }){value})
                                .bits);
}

static inline double bl_reading_decode(uint64_t stored) {
  return ((union {
           uint64_t bits;
           double value;
         }){GUINT64_SWAP_LE_BE(stored)})
      .value;
}

#define BL_SCHEDULER_SLOTS (BL_MAX_SCHEDULERS + 1)

/* A receive from another node is stored with this plus the sender's node for its schedulers, and with the
 * time of its send, on that node's clock, for its delay. Reading makes an ordinary row of it. */
#define BL_FROM_NODE ((uint64_t)BL_SCHEDULER_SLOTS * BL_SCHEDULER_SLOTS)

/* Columns of BL_STREAM_SCHEDULER: the process that it runs, or 0; whether it is awake; and whether its node's
 * tracing has paused. */
enum { BL_SCHEDULER_PROCESS, BL_SCHEDULER_IS_AWAKE, BL_SCHEDULER_IS_UNTRACED, BL_SCHEDULER_COLUMNS };

/* Columns, channels and totals of BL_STREAM_LOAD: how many there are of each. */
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

/* Channels are what a picture shows. Those of an actor, and of a scheduler, exclude each other. */
enum {
  BL_CHANNEL_RUNNING,
  BL_CHANNEL_GC,
  BL_CHANNEL_RUNNABLE,
  BL_CHANNEL_ACTIVE,
  BL_CHANNEL_WAITING,
  BL_CHANNEL_ALIVE,
  BL_STATES_CHANNELS,
};
enum {
  BL_SCHEDULER_RUNNING,
  BL_SCHEDULER_AWAKE,
  BL_SCHEDULER_ASLEEP,
  BL_SCHEDULER_UNTRACED,
  BL_SCHEDULER_CHANNELS
};

#define BL_MAX_CHANNELS 8
#define BL_MAX_COLUMNS (BL_MAX_CHANNELS + 1)
#define BL_CHUNK_ROWS 2048

typedef struct {
  BlStream stream;
  uint32_t owner;
  uint32_t node; /* the source whose clock it is on */
} BlTrack;

BlTrack bl_scheduler_track(uint32_t node, uint32_t number);

static inline BlTrack bl_actor_track(const BlActor *actor, BlStream stream) {
  return (BlTrack){stream, actor->id, actor->node};
}

static inline BlTrack bl_node_track(BlStream stream, uint32_t node) {
  return (BlTrack){stream, node, node};
}

static inline BlTrack bl_load_track(uint32_t node) {
  return bl_node_track(BL_STREAM_LOAD, node);
}

static inline BlTrack bl_sums_track(uint32_t node, unsigned level) {
  return (BlTrack){BL_STREAM_SUMS, node * BL_SUM_LEVELS + level, node};
}

/* One decoded chunk. Row i spans times[i] to times[i + 1].
 * Rows of a summary are called pieces: their columns are the area under each channel, and then a peak. */
typedef struct {
  uint32_t count;
  int64_t times[BL_CHUNK_ROWS + 1];
  uint64_t columns[BL_MAX_COLUMNS][BL_CHUNK_ROWS];
} BlRows;

unsigned bl_stream_columns(BlStream stream);

bool bl_stream_has_spans(BlStream stream);

/* 0 for a stream that has no summaries. */
unsigned bl_stream_channels(BlStream stream);

/* Turns rows into pieces, in place. */
void bl_stream_weigh(BlStream stream, BlRows *rows);

/* States and messages add up to an actor's figures, a stream with summaries to the area under each
 * channel, and any other to its number of rows. */
typedef struct {
  uint64_t of[BL_MAX_CHANNELS];
} BlTotals;

/* Adds what the rows hold within `span`. */
void bl_stream_total(BlStream stream, const BlRows *rows, BlSpan span, BlTotals *totals);

void bl_totals_add(BlTotals *sum, const BlTotals *part);

/* Adds to those figures that are known. */
void bl_figures_add_totals(BlFigures *figures, BlStream stream, const BlTotals *totals);

static inline BlMessageRole bl_message_role(uint64_t stored) {
  return stored % BL_ROLE_FLAG_CUT < BL_N_ROLES ? (BlMessageRole)(stored % BL_ROLE_FLAG_CUT) : BL_ROLE_PLAIN;
}

static inline BlCause bl_stored_cause(uint64_t stored) {
  return stored % BL_CAUSE_FLAG_INFERRED < BL_N_CAUSES ? (BlCause)(stored % BL_CAUSE_FLAG_INFERRED)
                                                       : BL_CAUSE_UNKNOWN;
}

/* Keeps a damaged workspace from passing for a state that does not exist. */
static inline BlState bl_flags_state(uint64_t flags) {
  return (flags & BL_FLAGS_STATE_MASK) < BL_N_STATES ? (BlState)(flags & BL_FLAGS_STATE_MASK)
                                                     : BL_STATE_ABSENT;
}
