/* When a node's messages began to be seen: at its start, and after each pause. Times are from its origin.
 *
 * The recorder notes a start before it lets events through, and the system may stop it in between. So a burst
 * is taken to start with its first message, or BL_LONGEST_STOP_NS after the note. */
#pragma once

#include "core/model/event.h"
#include "core/model/recording.h"

typedef struct BlBurstStarts BlBurstStarts;

/* For the node's events from a time on its own clock. */
BlBurstStarts *bl_burst_starts_new(const BlNode *node, int64_t since_ns);
void bl_burst_starts_free(BlBurstStarts *starts);

/* The node's events come in order of time. */
void bl_burst_starts_see(BlBurstStarts *starts, const BlEvent *event);

/* Of the burst that holds a message of this time. */
int64_t bl_burst_starts_find(const BlBurstStarts *starts, int64_t time_ns);
