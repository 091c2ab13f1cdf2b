/* Where the recorder traced, if its budget did not allow all of the time. */
#pragma once

#include "core/features/budget/streams.h"
#include "core/store/workspace.h"

/* The share of a range in which a node's events or spans were not paused. */
double bl_bursts_share(BlReader *reader, uint32_t node, BlPaused what, BlSpan range);

/* BlSpan: the parts of the range in which a node's events were not paused, in order. */
GArray *bl_bursts_find(BlReader *reader, uint32_t node, BlSpan range);

/* Those of each source, over the whole recording. NULL if nothing was traced in bursts. */
GPtrArray *bl_bursts_find_all(BlReader *reader);

/* The end of the range that holds this share of the time in which each node was traced. */
BlSpan bl_bursts_find_latest(BlReader *reader, BlSpan range, double share);

/* Whether one of the bursts holds all of the span. */
bool bl_bursts_hold(const GArray *bursts, BlSpan span);

/* The mean share of a scheduler's time that the recorder measured as its own, on the node where that is
 * largest. Negative if it measured none. */
double bl_recorder_cost(BlReader *reader, BlSpan range);

/* "The recorder took 6.8% of the busiest scheduler’s time, and traced events for 12% of the time." NULL if
 * neither is known. */
char *bl_budget_describe(BlReader *reader, BlSpan range);
