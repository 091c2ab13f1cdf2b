/* Estimates the nodes' clock offsets from how long messages between them seem to take.
 *
 * No message arrives before it is sent, so the fastest from A to B bounds B's offset on one side, and the
 * fastest back bounds it on the other. Shortest paths carry the bounds along chains of nodes. A node keeps
 * the offset that it has if that fits, and otherwise takes the middle of what does. */
#pragma once

#include "core/model/recording.h"

typedef struct {
  uint32_t from;
  uint32_t to;
  int64_t least_ns; /* the time received less the time sent, each from its own node's origin */
} BlFastestTrip;

/* Sets each node's offset, fit and error, and warns of clocks that cannot be aligned. */
void bl_offsets_estimate(BlRecording *recording, const GArray *trips);
