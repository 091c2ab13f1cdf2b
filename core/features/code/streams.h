/* The streams of traced stacks and of samples. All numbers here are stored. */
#pragma once

#include "core/store/tracks/stream.h"

/* Each process's stack over time. The flags are a BlStackEntry, and above it how many frames deeper the real
 * stack is than the call tree's, which folds deep recursion. */
extern const BlStream bl_stacks_stream;
enum { BL_STACKS_STACK, BL_STACKS_FLAGS, BL_STACKS_COLUMNS };
enum { BL_STACKS_ENTRY_MASK = 3, BL_STACKS_FOLDED_SHIFT = 2 };

/* Whether a span starts with a new innermost frame. An inferred one had no call record. */
typedef enum { BL_ENTRY_NONE, BL_ENTRY_CALL, BL_ENTRY_INFERRED } BlStackEntry;

/* The samples of each process, and under owner 0 those of no process. */
extern const BlStream bl_samples_stream;
enum { BL_SAMPLES_STACK, BL_SAMPLES_PROFILE, BL_SAMPLES_MEASURE, BL_SAMPLES_WEIGHT, BL_SAMPLES_COLUMNS };

/* A node's changes of stack are cut into segments of time. These are the segments, with no columns. */
extern const BlStream bl_segments_stream;

/* At each segment's end, the id of every process whose stack changed in it. */
extern const BlStream bl_movers_stream;

/* At each segment's end, what each stack gathered in it; and on each higher level, the sums of eight below.
 * Level 0 also counts the processes that rested on the stack throughout. */
extern const BlStream bl_sums_stream;
enum { BL_SUMS_STACK, BL_SUMS_OWN, BL_SUMS_CALLS, BL_SUMS_RESTING, BL_SUMS_COLUMNS };
enum { BL_SUM_LEVELS = 6 };

/* A sum ends where the number of segments is a multiple of this. */
static inline uint32_t bl_segments_in_sum(unsigned level) {
  return 1U << 3 * level;
}

static inline BlTrack bl_sums_track(uint32_t node, unsigned level) {
  return (BlTrack){&bl_sums_stream, node * BL_SUM_LEVELS + level, node};
}
