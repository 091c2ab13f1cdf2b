#include "core/ingest/message-tracker.h"

#include "core/base/hash.h"
#include "core/base/limits.h"
#include "core/ingest/pending.h"

struct BlMessageTracker {
  BlMessageContext context;
  BlPending *sends;    /* by message and receiver, or by message alone */
  BlPending *requests; /* by their tags */
};

BlMessageTracker *bl_message_tracker_new(BlMessageContext context) {
  BlMessageTracker *tracker = g_new(BlMessageTracker, 1);
  *tracker =
      (BlMessageTracker){context, bl_pending_new(BL_MAX_PENDING_SENDS), bl_pending_new(BL_MAX_PENDING_SENDS)};
  return tracker;
}

void bl_message_tracker_free(BlMessageTracker *tracker) {
  bl_pending_free(tracker->sends);
  bl_pending_free(tracker->requests);
  g_free(tracker);
}

static void store_call(BlMessageTracker *tracker, const BlPendingSend *request, uint32_t callee,
                       int64_t end_ns, bool is_answered) {
  if (!callee || request->time_ns == BL_UNKNOWN)
    return;
  const uint64_t values[BL_CALLS_COLUMNS] = {[BL_CALLS_LATENCY] = (uint64_t)(end_ns - request->time_ns),
                                             [BL_CALLS_CALLER] = request->sender,
                                             [BL_CALLS_LABEL] = request->label,
                                             [BL_CALLS_IS_ANSWERED] = is_answered};
  bl_track_writer_append(tracker->context.writer,
                         (BlTrack){BL_STREAM_CALLS, callee, tracker->context.node_id},
                         (BlSpan){end_ns, end_ns}, values);
}

/* A reply carries a request's tag back to whoever asked, by pid or by alias. Anyone may send it, and the
 * call still counts for the process that was asked. */
static bool track_reply(BlMessageTracker *tracker, BlEvent *event, bool is_to_alias) {
  const BlPendingSend *asked = event->reference ? bl_pending_peek(tracker->requests, event->reference) : NULL;
  if (!asked || asked->sender == event->subject || (!is_to_alias && asked->sender != event->peer))
    return false;
  BlPendingSend request;
  bl_pending_take(tracker->requests, event->reference, &request);
  event->peer = request.sender;
  event->role = BL_ROLE_REPLY;
  store_call(tracker, &request, request.receiver ? request.receiver : event->subject, event->time_ns, true);
  return true;
}

static void track_send(BlMessageTracker *tracker, BlEvent *event, uint64_t sequence) {
  const BlCast *cast = tracker->context.cast;
  const BlAddress *destination = bl_definitions_get_address(cast->definitions, event->peer);
  if (destination && cast->map->node_of_address[event->peer] != tracker->context.node_id) {
    tracker->context.node->unpaired_sends +=
        !bl_cluster_tracker_send(tracker->context.cluster, event, sequence);
    return;
  }
  bool is_to_alias = !destination || destination->kind == BL_ADDRESS_ALIAS;
  uint32_t name = destination && destination->kind == BL_ADDRESS_NAME ? (uint32_t)destination->number : 0;
  event->peer = name ? bl_identity_tracker_whereis(tracker->context.identities, name)
                     : cast->actor_of_address[event->peer];
  tracker->context.node->unpaired_sends++;
  if (!is_to_alias && !name && !event->peer)
    return;
  bool is_reply = track_reply(tracker, event, is_to_alias);
  BlPendingSend send = {.sequence = sequence,
                        .time_ns = bl_event_is_timed(event) ? event->time_ns : BL_UNKNOWN,
                        .sender = event->subject,
                        .receiver = event->peer,
                        .name = event->peer ? 0 : name,
                        .label = event->text,
                        .role = event->role,
                        .scheduler = cast->members[event->subject].scheduler};
  if (!is_reply && bl_role_is_request(event->role))
    bl_pending_add(tracker->requests, event->reference, send);
  bl_pending_add(tracker->sends, bl_hash_with(event->hash, event->peer), send);
}

/* Some traces name the sender of a receive. Messages that look alike are then told apart by it. */
static bool take_send(BlMessageTracker *tracker, const BlEvent *event, uint32_t receiver,
                      BlPendingSend *send) {
  const BlCast *cast = tracker->context.cast;
  const BlAddress *sender = bl_definitions_get_address(cast->definitions, event->peer);
  uint64_t key = bl_hash_with(event->hash, receiver);
  return sender && sender->kind == BL_ADDRESS_PROCESS && event->role == BL_ROLE_PLAIN
             ? bl_pending_take_from(tracker->sends, key, cast->actor_of_address[event->peer], send)
             : bl_pending_take(tracker->sends, key, send);
}

static void track_receive(BlMessageTracker *tracker, BlEvent *event) {
  const BlMessageContext *context = &tracker->context;
  BlPendingSend send;
  if (!take_send(tracker, event, event->subject, &send) && !take_send(tracker, event, 0, &send)) {
    event->peer = context->cast->actor_of_address[event->peer];
    event->delay_ns = BL_UNKNOWN;
    event->schedulers = 0;
    context->node->unpaired_receives += event->role == BL_ROLE_PLAIN;
    return;
  }
  event->peer = send.sender;
  event->role = send.role;
  event->delay_ns = send.time_ns == BL_UNKNOWN ? 0 : event->time_ns - send.time_ns;
  uint16_t scheduler = context->cast->members[event->subject].scheduler;
  event->schedulers = send.scheduler && scheduler ? send.scheduler * BL_SCHEDULER_SLOTS + scheduler : 0;
  context->node->unpaired_sends--;
  context->node->paired_messages++;
  if (!send.receiver && send.sequence >= context->window->consumed)
    context->window->events[send.sequence % context->window->size].peer = event->subject;
  if (send.name)
    bl_identity_tracker_learn_name(context->identities, event->subject, send.name);
}

void bl_message_tracker_track(BlMessageTracker *tracker, BlEvent *event, uint64_t sequence) {
  if (event->kind == BL_EVENT_SEND)
    track_send(tracker, event, sequence);
  else if (bl_cluster_tracker_receive(tracker->context.cluster, event, sequence))
    tracker->context.node->paired_messages++;
  else
    track_receive(tracker, event);
}

void bl_message_tracker_forget(BlMessageTracker *tracker) {
  for (BlPendingSend lost;
       bl_pending_take_oldest(tracker->sends, &lost) || bl_pending_take_oldest(tracker->requests, &lost);)
    continue;
}

/* Only a behaviour's call is sure to want an answer, and only a callee that is traced and alive owes one. */
void bl_message_tracker_finish(BlMessageTracker *tracker) {
  for (BlPendingSend request; bl_pending_take_oldest(tracker->requests, &request);) {
    const BlMember *callee = &tracker->context.cast->members[request.receiver];
    if (request.role == BL_ROLE_GEN_CALL && callee->is_traced && !callee->exit_reason)
      store_call(tracker, &request, request.receiver, tracker->context.node->duration_ns, false);
  }
}
