/* The transfers in a range, summed by their ends in a few hundred steps, from which any frame of a replay is
 * made without reading anything. Immutable once it is filled. */
#pragma once

#include "core/model/cluster.h"
#include "core/store/tracks/tracks.h"

enum { BL_REPLAY_STEPS = 600, BL_WINDOW_STEPS = 20 };

/* A message that is under way for long enough to be watched. */
typedef struct {
  BlSpan span;
  BlFlow flow;
  const char *label;
} BlFlight;

typedef struct BlTransferSums BlTransferSums;

/* A frame looks back over a window, which is at least `least_window_ns`. With a playhead, it is only
 * good for that one frame; BL_UNKNOWN makes it good for all. */
BlTransferSums *bl_transfer_sums_new(BlSpan range, int64_t least_window_ns, int64_t playhead_ns);
BlTransferSums *bl_transfer_sums_ref(BlTransferSums *sums);
void bl_transfer_sums_unref(BlTransferSums *sums);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BlTransferSums, bl_transfer_sums_unref)

/* The times that it wants, the last included. */
BlSpan bl_transfer_sums_get_wanted(const BlTransferSums *sums);
BlSpan bl_transfer_sums_get_range(const BlTransferSums *sums);
bool bl_transfer_sums_is_whole(const BlTransferSums *sums);

void bl_transfer_sums_add(BlTransferSums *sums, int64_t time_ns, BlFlow flow);

/* Notes when a node was between bursts, so that its transfers went unseen. */
void bl_transfer_sums_add_pauses(BlTransferSums *sums, BlReader *reader, uint32_t node);

/* Adds the traffic between nodes, and their pauses. */
void bl_transfer_sums_add_traffic(BlTransferSums *sums, BlReader *reader);

typedef struct {
  BlFlow flow;
  int64_t unseen; /* of its count, those that are not flights */
  double fresh;   /* its count, with each weighed by how recent it is, from 1 down to 0 */
} BlFrameEdge;

typedef struct {
  BlSpan window;
  int64_t paused_ns;  /* of that */
  GArray *edges;      /* BlFrameEdge, the most frequent first */
  GPtrArray *flights; /* const BlFlight, under way at the playhead */
  BlFlow sum;
} BlFrame;

/* BL_UNKNOWN gives the whole range. */
BlFrame bl_transfer_sums_frame(const BlTransferSums *sums, int64_t playhead_ns);
void bl_frame_clear(BlFrame *frame);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(BlFrame, bl_frame_clear)

/* A row of a stream of transfers, with its figures bounded. */
BlFlow bl_transfer_flow(const BlRow *row);
