/* The calls to one process: who made them, how long they took, and how many were outstanding.
 * A call's latency is from its request being sent to its reply being sent, and it counts in the range that
 * holds the reply. Exact; it reads every call from the range's start on. */
#pragma once

#include "core/analysis/latency.h"
#include "core/store/workspace.h"

enum { BL_OUTSTANDING_COLUMNS = 120 };

typedef struct {
  GArray *by_label;                             /* BlLatency, the most frequent first */
  GArray *callers;                              /* BlTally, likewise */
  BlSpan range;                                 /* within the recording */
  uint32_t outstanding[BL_OUTSTANDING_COLUMNS]; /* the most at once in each part of the range */
  uint32_t most_outstanding;
} BlCalls;

BlCalls *bl_calls_find(BlReader *reader, const BlActor *callee, BlSpan range);
void bl_calls_free(BlCalls *calls);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BlCalls, bl_calls_free)
