/* Pairs one node's sends with its receives, oldest first for each receiver and message, and sets each
 * event's peer to the actor at the other end. Pairs requests with their replies, and stores those calls.
 *
 * A send to an alias or to an unknown name tells its receiver only when it is paired. So this tracker
 * runs some way ahead of the others, and mends the send while it is still in the window between them. */
#pragma once

#include "core/ingest/cluster-tracker.h"
#include "core/ingest/identity-tracker.h"
#include "core/store/track-writer.h"

/* Event number n of a node lies at events[n % size], until `consumed` passes n. */
typedef struct {
  BlEvent *events;
  size_t size;
  uint64_t consumed;
} BlEventWindow;

typedef struct {
  const BlCast *cast;
  uint32_t node_id;
  BlNode *node; /* gets the counts of what was paired */
  BlIdentityTracker *identities;
  BlEventWindow *window;
  BlTrackWriter *writer;
  BlClusterTracker *cluster;
} BlMessageContext;

typedef struct BlMessageTracker BlMessageTracker;

BlMessageTracker *bl_message_tracker_new(BlMessageContext context);
void bl_message_tracker_free(BlMessageTracker *tracker);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BlMessageTracker, bl_message_tracker_free)

/* The event is a send or a receive. Its subject is an actor, and its peer still an address. */
void bl_message_tracker_track(BlMessageTracker *tracker, BlEvent *event, uint64_t sequence);

/* Stores the calls that were never answered. */

/* At a gap: what is under way will arrive unseen. */
void bl_message_tracker_forget(BlMessageTracker *tracker);
void bl_message_tracker_finish(BlMessageTracker *tracker);
