/* How much ran at once within a range, over all nodes. Exact. */
#pragma once

#include "core/features/scheduling/streams.h"
#include "core/store/tracks/tracks.h"

/* The mean of each BL_LOAD_* count; negative where it was not recorded. States count only for the time
 * in which their node was traced. */
typedef struct {
  double mean[BL_LOAD_UNTRACED];
  int64_t untraced_ns; /* the most of any node */
} BlConcurrency;

const char *bl_concurrency_name(unsigned column);

BlConcurrency bl_concurrency_measure(BlReader *reader, BlSpan range);

/* BlSpan: the parts of the range in which the node's states were traced, in order. NULL if that is all of it.
 */
GArray *bl_concurrency_find_traced(BlReader *reader, uint32_t node, BlSpan range);

/* Each time is BL_UNKNOWN where it was not recorded. */
typedef struct {
  int64_t range_ns;   /* the part of the range that its node was traced for */
  int64_t running_ns; /* traced processes */
  int64_t active_ns;  /* running, or awake by its profile records */
} BlSchedulerUse;

/* Number 0 stands for all dirty schedulers together. */
BlSchedulerUse bl_scheduler_use(BlReader *reader, uint32_t node_id, uint32_t number, BlSpan range);
