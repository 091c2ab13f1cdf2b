/* Tracks what concerns other nodes, for one node after the other: sends to them, receives from them, and
 * calls that change their groups. Events are on their node's axis, with an actor for their subject. */
#pragma once

#include "core/ingest/crossings.h"

typedef struct BlClusterTracker BlClusterTracker;

BlClusterTracker *bl_cluster_tracker_new(BlRecording *recording, const BlCast *cast,
                                         const BlCrossings *crossings, BlTrackWriter *writer);
void bl_cluster_tracker_free(BlClusterTracker *tracker);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BlClusterTracker, bl_cluster_tracker_free)

#define BL_NOT_ON_AXIS UINT64_MAX

/* `first` is the sequence of the node's first event on its time axis, once that is reached. */
void bl_cluster_tracker_begin(BlClusterTracker *tracker, uint32_t node, uint64_t first);

/* Each says whether the message is paired across nodes, and if so gives the event its other end. A send is to
 * an address on another node, and its peer becomes an actor in any case. */
bool bl_cluster_tracker_send(BlClusterTracker *tracker, BlEvent *event, uint64_t sequence);
bool bl_cluster_tracker_receive(BlClusterTracker *tracker, BlEvent *event, uint64_t sequence);

void bl_cluster_tracker_group_call(BlClusterTracker *tracker, const BlEvent *event);

/* Once the track writer has finished. */
void bl_cluster_tracker_write(const BlClusterTracker *tracker, BlDatabase *database);
