/* A node's run queues, derived from its trace: a runnable process counts for the scheduler on which it next
 * runs. It reads every state in the range. */
#pragma once

#include "core/analysis/plot.h"
#include "core/store/tracks/tracks.h"

bool bl_run_queues_can_be_derived(const BlNode *node);

/* A BlPlot for each scheduler. It has no value where the node was not traced. */
GPtrArray *bl_run_queues_derive(BlReader *reader, uint32_t node, BlSpan range, uint32_t columns);
