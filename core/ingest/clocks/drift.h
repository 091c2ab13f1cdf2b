/* Estimates how fast the nodes' clocks run against each other. A node's drift is the one that leaves the most
 * room between the fastest messages to a neighbour and the fastest back. */
#pragma once

#include "core/model/recording.h"

#include <math.h>

/* The fastest message from one node to another, within some part of the recording. */
typedef struct {
  uint32_t from;
  uint32_t to;
  int64_t sent_ns; /* Each is from its own node's origin. */
  int64_t received_ns;
} BlTrip;

/* Sets each node's drift. It sorts the trips. */
void bl_drift_estimate(BlRecording *recording, GArray *trips);

/* For a time from the node's origin. */
static inline int64_t bl_drift_correct(const BlNode *node, int64_t time_ns) {
  return node->drift == 0 ? time_ns : time_ns + llround((double)time_ns * node->drift);
}

/* How long it seems to take, with the nodes' drifts and without their offsets. */
static inline int64_t bl_trip_length(const BlTrip *trip, const BlRecording *recording) {
  return bl_drift_correct(bl_recording_node(recording, trip->to), trip->received_ns) -
         bl_drift_correct(bl_recording_node(recording, trip->from), trip->sent_ns);
}
