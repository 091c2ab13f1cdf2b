/* Cuts one node's stack changes into segments, and stores what each stack gathered in each, rolled up in
 * levels. A range of all processes is then a few of these sums, and two edges that are read row by row. */
#pragma once

#include "core/store/tracks/track-writer.h"

typedef struct BlStackSums BlStackSums;

/* One process's place in the sums. It starts zeroed, but for its id. */
typedef struct {
  uint32_t id;
  uint32_t stack;
  uint32_t segment; /* the last that it moved in, counted from 1 */
} BlStackOwner;

BlStackSums *bl_stack_sums_new(BlTrackWriter *writer, uint32_t node, size_t segment_moves);
void bl_stack_sums_free(BlStackSums *sums);

/* Times never fall. The owner stays where it is in memory. */
void bl_stack_sums_move(BlStackSums *sums, BlStackOwner *owner, int64_t time_ns, uint32_t stack,
                        bool is_call);

/* Every owner has moved to the empty stack. */
void bl_stack_sums_finish(BlStackSums *sums);
