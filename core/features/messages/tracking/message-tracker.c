/* Pairs one node's sends with its receives, oldest first for each receiver and message, and gives each event
 * the actor at the other end. Pairs requests with their replies, and stores those as calls.
 *
 * A send to an alias or to an unknown name tells its receiver only when it is paired. So the pairing is done
 * early, and mends the send while it is still in the window. The rows are written when the events are
 * tracked. */
#include "core/base/hash.h"
#include "core/features/messages/streams.h"
#include "core/features/messages/tracking/pending.h"
#include "core/ingest/tracker.h"

typedef struct {
  uint32_t serving;   /* the id of the first call that it has received since it answered one, or 0 */
  uint16_t scheduler; /* the normal one that it last ran on, or 0 */
} Process;

typedef struct {
  const BlTrackerContext *context;
  BlPending *sends;    /* by message and receiver, or by message alone */
  BlPending *requests; /* by their tags */
  GArray *processes;   /* Process, by index */
  uint32_t calls;
} Messages;

static gpointer begin(const BlTrackerContext *context) {
  if (!(context->node->contents & (BL_HAS_SENDS | BL_HAS_RECEIVES)))
    return NULL;
  return g_memdup2(&(Messages){context, bl_pending_new(BL_MAX_PENDING_SENDS),
                               bl_pending_new(BL_MAX_PENDING_SENDS),
                               g_array_new(FALSE, TRUE, sizeof(Process)), 0},
                   sizeof(Messages));
}

static void free_messages(gpointer state) {
  Messages *messages = state;
  bl_pending_free(messages->sends);
  bl_pending_free(messages->requests);
  g_array_unref(messages->processes);
  g_free(messages);
}

static void update(gpointer state) {
  Messages *messages = state;
  g_array_set_size(messages->processes, bl_tracker_count_actors(messages->context));
}

static Process *process_of(const Messages *messages, uint32_t actor) {
  return &g_array_index(messages->processes, Process, bl_tracker_index_of(messages->context, actor));
}

static void write_call(BlTrackWriter *writer, BlTrack track, const BlPendingSend *request, int64_t end_ns,
                       bool is_answered) {
  if (request->time_ns == BL_UNKNOWN || request->time_ns > end_ns)
    return;
  const uint64_t values[BL_CALLS_COLUMNS] = {[BL_CALLS_LATENCY] = (uint64_t)(end_ns - request->time_ns),
                                             [BL_CALLS_CALLER] = request->sender,
                                             [BL_CALLS_LABEL] = request->label,
                                             [BL_CALLS_IS_ANSWERED] = is_answered,
                                             [BL_CALLS_ID] = request->call,
                                             [BL_CALLS_PARENT] = request->parent_call};
  bl_track_writer_append(writer, track, (BlSpan){end_ns, end_ns}, values);
}

/* A reply carries a request's tag back to whoever asked, by pid or by alias. Anyone may send it, and the
 * call still counts for the process that was asked. */
static bool see_reply(Messages *messages, BlEvent *event, bool is_to_alias) {
  const BlPendingSend *asked =
      event->message.tag ? bl_pending_peek(messages->requests, event->message.tag) : NULL;
  if (!asked || asked->sender == event->subject || (!is_to_alias && asked->sender != event->peer))
    return false;
  BlPendingSend request;
  bl_pending_take(messages->requests, event->message.tag, &request);
  event->peer = request.sender;
  event->message.role = BL_ROLE_REPLY;
  uint32_t callee = request.receiver ? request.receiver : event->subject;
  if (process_of(messages, callee)->serving == request.call)
    process_of(messages, callee)->serving = 0;
  write_call(messages->context->writer, (BlTrack){&bl_calls_stream, callee, messages->context->node_id},
             &request, event->time_ns, true);
  return true;
}

static void see_send(Messages *messages, const BlEarlyEvent *early) {
  const BlTrackerContext *context = messages->context;
  BlEvent *event = early->event;
  const BlAddress *destination =
      bl_definitions_get_address(context->actor_table->definitions, early->peer_address);
  context->node->unpaired_sends++;
  bool is_to_alias = !destination || destination->kind == BL_ADDRESS_ALIAS;
  if (destination && context->actor_table->map->node_of_address[early->peer_address] != context->node_id) {
    see_reply(messages, event, is_to_alias);
    return;
  }
  uint32_t name = destination && destination->kind == BL_ADDRESS_NAME ? (uint32_t)destination->number : 0;
  if (name)
    event->peer = bl_identity_tracker_whereis(context->identities, name);
  if (!is_to_alias && !name && !event->peer)
    return;
  bool is_reply = see_reply(messages, event, is_to_alias);
  const Process *sender = process_of(messages, event->subject);
  BlPendingSend send = {.sequence = early->sequence,
                        .time_ns = bl_event_is_timed(event) ? event->time_ns : BL_UNKNOWN,
                        .sender = event->subject,
                        .receiver = event->peer,
                        .name = event->peer ? 0 : name,
                        .label = event->text,
                        .role = event->message.role,
                        .scheduler = sender->scheduler};
  if (!is_reply && bl_role_is_request(event->message.role)) {
    send.call = ++messages->calls;
    send.parent_call = sender->serving;
    bl_pending_add(messages->requests, event->message.tag, send);
  }
  bl_pending_add(messages->sends, bl_hash_with(event->message.hash, event->peer), send);
}

/* Some traces name the sender of a receive. Messages that look alike are then told apart by it. */
static bool take_send(Messages *messages, const BlEarlyEvent *early, uint32_t receiver, BlPendingSend *send) {
  const BlEvent *event = early->event;
  const BlAddress *sender =
      bl_definitions_get_address(messages->context->actor_table->definitions, early->peer_address);
  uint64_t key = bl_hash_with(event->message.hash, receiver);
  return sender && sender->kind == BL_ADDRESS_PROCESS && event->message.role == BL_ROLE_PLAIN
             ? bl_pending_take_from(messages->sends, key, event->peer, send)
             : bl_pending_take(messages->sends, key, send);
}

static void see_receive(Messages *messages, const BlEarlyEvent *early) {
  const BlTrackerContext *context = messages->context;
  BlEvent *event = early->event;
  BlPendingSend send;
  if (!take_send(messages, early, event->subject, &send) && !take_send(messages, early, 0, &send)) {
    event->message.delay_ns = BL_UNKNOWN;
    event->message.schedulers = 0;
    context->node->unpaired_receives += event->message.role == BL_ROLE_PLAIN;
    return;
  }
  Process *receiver = process_of(messages, event->subject);
  if (send.call && !receiver->serving)
    receiver->serving = send.call;
  event->peer = send.sender;
  event->message.role = send.role;
  event->message.delay_ns = send.time_ns == BL_UNKNOWN ? 0 : event->time_ns - send.time_ns;
  event->message.schedulers =
      send.scheduler && receiver->scheduler ? send.scheduler * BL_SCHEDULER_SLOTS + receiver->scheduler : 0;
  context->node->unpaired_sends--;
  context->node->paired_messages++;
  if (!send.receiver && send.sequence >= context->window->consumed)
    context->window->events[send.sequence % context->window->size].peer = event->subject;
  if (send.name)
    bl_identity_tracker_learn_name(context->identities, event->subject, send.name);
}

/* A call from another node is kept on the callee's clock, from when it was sent by the estimate of the
 * offsets. */
static void see_remote_call(Messages *messages, const BlEvent *event, const BlRemoteEnd *send) {
  const BlTrackerContext *context = messages->context;
  const BlNode *from = bl_recording_node(context->recording, context->actor_table->places[send->peer].node);
  long double sent_ns = (long double)from->origin_ns + from->clock_offset_ns + send->peer_time_ns -
                        context->node->origin_ns - context->node->clock_offset_ns;
  BlPendingSend request = {.time_ns = (int64_t)CLAMP(sent_ns, 0, (long double)event->time_ns),
                           .sender = send->peer,
                           .receiver = event->subject,
                           .label = event->text,
                           .call = ++messages->calls,
                           .role = send->role};
  Process *callee = process_of(messages, event->subject);
  callee->serving = callee->serving ? callee->serving : request.call;
  bl_pending_add(messages->requests, event->message.tag, request);
}

static void see_remote(Messages *messages, BlEvent *event, const BlRemoteEnd *other) {
  event->peer = other->peer;
  event->message.role = other->role;
  if (event->kind == BL_EVENT_SEND) {
    see_reply(messages, event, other->role == BL_ROLE_REPLY);
    return;
  }
  if (other->role == BL_ROLE_GEN_CALL && event->message.tag)
    see_remote_call(messages, event, other);
  event->message.delay_ns = other->peer_time_ns;
  event->message.schedulers = BL_FROM_NODE + messages->context->actor_table->places[other->peer].node;
  messages->context->node->paired_messages++;
}

/* What is under way when the tracing pauses will arrive unseen. */
static void forget_pending(Messages *messages) {
  for (BlPendingSend lost;
       bl_pending_take_oldest(messages->sends, &lost) || bl_pending_take_oldest(messages->requests, &lost);)
    continue;
}

static void see_early(gpointer messages, const BlEarlyEvent *early) {
  BlEvent *event = early->event;
  if (early->remote)
    see_remote(messages, event, early->remote);
  else if (event->kind == BL_EVENT_SEND)
    see_send(messages, early);
  else if (event->kind == BL_EVENT_RECEIVE)
    see_receive(messages, early);
  else if (event->kind == BL_EVENT_PAUSE)
    forget_pending(messages);
  else if (event->scheduler != BL_NO_SCHEDULER && event->scheduler != BL_DIRTY_SCHEDULER)
    process_of(messages, event->subject)->scheduler = event->scheduler;
}

static void write_message(BlTrackWriter *writer, BlTrack track, const BlEvent *event) {
  bool is_receive = event->kind == BL_EVENT_RECEIVE;
  BlMessagePayload message = event->message;
  const uint64_t values[BL_MESSAGES_COLUMNS] = {
      [BL_MESSAGES_IS_RECEIVE] = is_receive,
      [BL_MESSAGES_SIZE] = message.size,
      [BL_MESSAGES_LABEL] = event->text,
      [BL_MESSAGES_PEER] = event->peer,
      [BL_MESSAGES_ROLE] = message.role | (message.is_cut ? BL_ROLE_FLAG_CUT : 0) |
                           (message.is_shared ? BL_ROLE_FLAG_SHARED : 0) |
                           (message.is_unread ? BL_ROLE_FLAG_UNREAD : 0),
      [BL_MESSAGES_SCHEDULERS] = is_receive ? message.schedulers : 0,
      [BL_MESSAGES_DELAY] = is_receive ? (uint64_t)(message.delay_ns + 1) : 0};
  bl_track_writer_append(writer, track, (BlSpan){event->time_ns, event->time_ns}, values);
}

static void track(gpointer state, const BlEvent *events, size_t count) {
  const BlTrackerContext *context = ((Messages *)state)->context;
  for (const BlEvent *event = events; event < events + count; event++) {
    if (bl_event_is(event, BL_MESSAGE_KINDS))
      write_message(context->writer, (BlTrack){&bl_messages_stream, event->subject, context->node_id}, event);
    else if (event->kind == BL_EVENT_EXIT)
      bl_track_writer_release(context->writer,
                              (BlTrack){&bl_messages_stream, event->subject, context->node_id});
  }
}

typedef struct {
  const BlTrackerContext *context;
  BlTrackWriter *writer;
} Unanswered;

/* Only a behaviour's call is sure to want an answer, and only a callee that is traced and alive owes one. */
static void write_unanswered(const BlPendingSend *request, gpointer data) {
  const Unanswered *unanswered = data;
  const BlTrackerContext *context = unanswered->context;
  const BlActorEntry *callee = &context->actor_table->members[request->receiver];
  if (request->role == BL_ROLE_GEN_CALL && callee->is_traced && !bl_actor_entry_has_exited(callee))
    write_call(unanswered->writer, (BlTrack){&bl_calls_stream, request->receiver, context->node_id}, request,
               context->node->duration_ns, false);
}

/* Of input that is whole, a call that is open now is most likely answered later. */
static void write_open(gpointer state, BlTrackWriter *writer, int64_t now_ns) {
  const Messages *messages = state;
  if (!messages->context->is_whole)
    bl_pending_visit(messages->requests, write_unanswered, &(Unanswered){messages->context, writer});
}

static void finish(gpointer state) {
  const Messages *messages = state;
  bl_pending_visit(messages->requests, write_unanswered,
                   &(Unanswered){messages->context, messages->context->writer});
}

const BlTracker bl_message_tracker = {begin,
                                      free_messages,
                                      update,
                                      .early_kinds = BL_MESSAGE_KINDS | BL_KIND(IN) | BL_KIND(PAUSE),
                                      .see_early = see_early,
                                      .track = track,
                                      .write_open = write_open,
                                      .finish = finish};
