/* Estimates the nodes' clock offsets from how long messages between them seem to take.
 *
 * No message arrives before it is sent, so the fastest from A to B bounds B's offset on one side, and the
 * fastest back bounds it on the other. Shortest paths carry the bounds along chains of nodes. A node keeps
 * the offset that it has if that fits, and otherwise takes the middle of what does. Only messages that pair
 * without a clock are used: equal ones must all come from one node, with none missing. */
#pragma once

#include "core/ingest/clocks/drift.h"

/* The longest that the system is taken to stop a scheduler between two steps that belong together. */
#define BL_LONGEST_STOP_NS (20 * BL_MILLISECOND_NS)

/* Sets each node's offset, fit and error, and its drift if no offsets fit without. Warns of clocks that
 * cannot be aligned. `trips` are BlTrip. */
void bl_offsets_estimate(BlRecording *recording, GArray *trips);
