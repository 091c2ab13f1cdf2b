#include "core/ingest/message-tracker.h"

#include "core/base/hash.h"
#include "core/base/limits.h"
#include "core/ingest/pending.h"

struct BlMessageTracker {
  const BlCast *cast;
  BlIdentityTracker *identities;
  BlEventWindow *window;
  BlPending *sends;    /* by message and receiver, or by message alone */
  BlPending *requests; /* by the alias that the reply will go to */
};

BlMessageTracker *bl_message_tracker_new(const BlCast *cast, BlIdentityTracker *identities,
                                         BlEventWindow *window) {
  BlMessageTracker *tracker = g_new(BlMessageTracker, 1);
  *tracker = (BlMessageTracker){cast, identities, window, bl_pending_new(BL_MAX_PENDING_SENDS),
                                bl_pending_new(BL_MAX_PENDING_SENDS)};
  return tracker;
}

void bl_message_tracker_free(BlMessageTracker *tracker) {
  bl_pending_free(tracker->sends);
  bl_pending_free(tracker->requests);
  g_free(tracker);
}

static void track_send(BlMessageTracker *tracker, BlEvent *event, uint64_t sequence) {
  const BlCast *cast = tracker->cast;
  const BlAddress *destination = bl_definitions_get_address(cast->definitions, event->peer);
  bool is_local =
      !destination || cast->map->node_of_address[event->peer] == cast->members[event->subject].node;
  event->peer = cast->actor_of_address[event->peer];
  if (!is_local)
    return;
  BlPendingSend send = {.sequence = sequence, .sender = event->subject};
  BlPendingSend request;
  if (destination && event->reference)
    bl_pending_add(tracker->requests, event->reference, send);
  if (!destination) {
    event->peer = bl_pending_take(tracker->requests, event->reference, &request) ? request.sender : 0;
  } else if (destination->kind == BL_ADDRESS_NAME) {
    event->peer = bl_identity_tracker_whereis(tracker->identities, (uint32_t)destination->number);
    send.name = event->peer ? 0 : (uint32_t)destination->number;
  } else if (!event->peer) {
    return; /* to a process that is not traced */
  }
  bl_pending_add(tracker->sends, bl_hash_with(event->hash, event->peer), send);
}

static void track_receive(BlMessageTracker *tracker, BlEvent *event) {
  BlPendingSend send;
  if (bl_pending_take(tracker->sends, bl_hash_with(event->hash, event->subject), &send)) {
    event->peer = send.sender;
  } else if (bl_pending_take(tracker->sends, bl_hash_with(event->hash, 0), &send)) {
    event->peer = send.sender;
    if (send.sequence >= tracker->window->consumed)
      tracker->window->events[send.sequence % tracker->window->size].peer = event->subject;
    if (send.name)
      bl_identity_tracker_learn_name(tracker->identities, event->subject, send.name);
  }
}

void bl_message_tracker_track(BlMessageTracker *tracker, BlEvent *event, uint64_t sequence) {
  if (event->kind == BL_EVENT_SEND)
    track_send(tracker, event, sequence);
  else
    track_receive(tracker, event);
}
