#include "core/features/scheduling/tracking/state-tracker.h"

#include "core/features/scheduling/streams.h"
#include "core/features/scheduling/tracking/actor-state.h"

static void note_contents(BlNode *node, const BlActorEntry *member) {
  if (member->is_port)
    node->contents |= member->has_runs || member->seen.has_profile ? BL_HAS_PORT_ACTIVITY : 0;
  else if (member->seen.has_profile)
    node->contents |= BL_HAS_PROCESS_PROFILE | (member->has_runs ? BL_HAS_RUNS : BL_HAS_UNSPLIT_ACTIVE);
  else if (member->has_runs)
    node->contents |= BL_HAS_RUNS | (member->has_runnable ? BL_HAS_INFERRED_RUNNABLE : 0);
}

BlStateTracker *bl_state_tracker_new(BlStateContext context) {
  BlStateTracker *tracker = g_new(BlStateTracker, 1);
  *tracker = (BlStateTracker){context,
                              {context.writer, context.load, context.node_id, NULL},
                              bl_places_begin(context.names, context.node->contents & BL_HAS_RECEIVES),
                              .queues = bl_queues_new(),
                              .actors = g_array_new(FALSE, TRUE, sizeof(BlActorState)),
                              .listed = g_array_new(FALSE, FALSE, sizeof(uint32_t))};
  return tracker;
}

/* One that has no record of its birth is alive from the start. */
static void admit(BlStateTracker *tracker, BlActorState *actor, uint32_t id) {
  const BlActorEntry *member = actor->member;
  const BlSightings *seen = &member->seen;
  actor->id = id;
  actor->is_alive = !seen->is_born && !member->is_accepted && (seen->trace_records > 0 || seen->has_profile);
  actor->is_lost = tracker->is_paused;
  actor->scheduler = BL_NO_SCHEDULER;
  actor->trace_records_left = tracker->context.is_whole ? seen->trace_records : UINT64_MAX;
  bl_actor_settle(tracker, actor, tracker->now_ns, 0);
}

void bl_state_tracker_update(BlStateTracker *tracker) {
  const BlStateContext *context = &tracker->context;
  const GArray *ids = bl_actor_table_get_ids(context->actor_table, context->node_id);
  bool are_runs_traced = false;
  for (guint i = 0; i < ids->len; i++) {
    const BlSightings *seen = &context->actor_table->members[g_array_index(ids, uint32_t, i)].seen;
    are_runs_traced |= seen->has_plain_runs;
    tracker->has_out_states |= seen->has_out_states;
  }
  g_array_set_size(tracker->actors, ids->len);
  for (guint i = 0; i < ids->len; i++) {
    BlActorState *actor = &g_array_index(tracker->actors, BlActorState, i);
    BlActorEntry *member = actor->member = &context->actor_table->members[g_array_index(ids, uint32_t, i)];
    const BlSightings *seen = &member->seen;
    member->has_runs = seen->has_plain_runs || (are_runs_traced && seen->ins > 0);
    actor->is_inferring = member->has_runs && !seen->has_profile && !member->is_port;
    member->has_runnable |=
        (member->has_runs && seen->has_profile) ||
        (actor->is_inferring && (context->node->facts.recorder || context->node->contents & BL_HAS_SENDS));
    note_contents(context->node, member);
    if (!actor->id)
      admit(tracker, actor, g_array_index(ids, uint32_t, i));
  }
}

void bl_state_tracker_free(BlStateTracker *tracker) {
  for (guint i = 0; i < tracker->actors->len; i++)
    g_free(g_array_index(tracker->actors, BlActorState, i).held);
  g_array_unref(tracker->actors);
  g_array_unref(tracker->listed);
  bl_state_rows_clear(&tracker->rows);
  bl_places_end(&tracker->places);
  bl_queues_free(tracker->queues);
  g_free(tracker);
}

static void track_birth(BlStateTracker *tracker, BlActorState *actor, int64_t time_ns, uint32_t parent) {
  if (actor->is_alive || actor->has_exited)
    return;
  actor->is_alive = true;
  actor->is_lost = tracker->is_paused;
  actor->awaited.is_certain = !tracker->is_paused;
  actor->is_active |= !actor->member->is_port && actor->member->seen.has_profile;
  bl_actor_settle(tracker, actor, time_ns, 0);
  if (!actor->member->is_port)
    bl_actor_wake(tracker, actor, (BlWaking){time_ns, parent, .cause = BL_CAUSE_SPAWN});
}

/* Returns the scheduler that it has left, or 0. */
static uint16_t track_migration(BlActorState *actor, const BlEvent *event) {
  if (event->kind != BL_EVENT_IN || actor->member->is_port || event->scheduler == BL_NO_SCHEDULER ||
      event->scheduler == BL_DIRTY_SCHEDULER)
    return 0;
  uint16_t before = actor->normal_scheduler;
  actor->normal_scheduler = event->scheduler;
  return before == event->scheduler ? 0 : before;
}

/* A process joins the queue of the scheduler that it last ran on, though another may take it from there. */
static void leave_queue(BlStateTracker *tracker, BlActorState *actor, const BlEvent *event) {
  uint16_t queue = bl_queues_find(tracker->queues, event, actor->queue);
  bl_queues_end_run(tracker->queues, actor->queue, event->time_ns, actor->id);
  actor->is_urgent = event->kind == BL_EVENT_IN && event->run.is_urgent;
  actor->gap.is_dirty |= queue == BL_NO_QUEUE;
  uint16_t joined = actor->queue ? actor->queue : queue;
  actor->gap.earliest_ns = bl_queues_earliest(tracker->queues, joined, event->time_ns, actor->is_urgent);
  actor->gap.has_idled =
      bl_queues_last_idle(tracker->queues, joined, event->time_ns) > actor->gap.span.from_ns;
  actor->gap.is_alone = !bl_queues_has_run_since(tracker->queues, joined, actor->gap.span.from_ns);
  bl_actor_count_in_queue(tracker, actor, false, event->time_ns);
  actor->has_changed_queue = actor->queue && queue != actor->queue;
  actor->queue = queue;
  BlActorState *unfinished =
      bl_find_actor_state(tracker, bl_queues_start_run(tracker->queues, queue, event->time_ns, actor->id));
  if (unfinished && unfinished->is_running && tracker->context.node->facts.recorder &&
      event->scheduler != BL_NO_SCHEDULER)
    bl_actor_lose(tracker, unfinished, event->time_ns);
}

static void track_in(BlStateTracker *tracker, BlActorState *actor, const BlEvent *event) {
  track_birth(tracker, actor, event->time_ns, 0);
  actor->ins++;
  if (!actor->member->is_port && actor->member->has_runs)
    leave_queue(tracker, actor, event);
  actor->is_running = actor->member->has_runs;
  actor->scheduler = event->scheduler;
  actor->is_active &= !actor->is_inferring;
  actor->out_state = BL_OUT_UNKNOWN;
}

static void track_out(BlStateTracker *tracker, BlActorState *actor, const BlEvent *event) {
  bl_queues_end_run(tracker->queues, actor->queue, event->time_ns, actor->id);
  actor->is_running = false;
  actor->out_state = (uint8_t)(event->kind == BL_EVENT_OUT ? event->run.out_state : BL_OUT_RUNNABLE);
  actor->is_active |= actor->is_inferring && actor->out_state == BL_OUT_RUNNABLE;
}

static void track_send(BlStateTracker *tracker, BlActorState *sender, const BlEvent *event) {
  BlActorState *receiver = bl_find_actor_state(tracker, event->peer);
  bool is_port = sender->member->is_port;
  if (!is_port)
    bl_awaited_see_send(&sender->awaited, receiver ? &receiver->awaited : NULL, event);
  sender->has_sent_afar = !receiver && tracker->context.node->contents & BL_HAS_TRAFFIC;
  /* It has done something, so what it receives from now on did not wake it. */
  if (sender->gap.span.to_ns != BL_TIME_MAX && sender->gap.receive.cause)
    bl_actor_close_gap(tracker, sender, event->time_ns);
  if (receiver && !(is_port && bl_id_set_has(tracker->context.names->port_results, event->text)))
    bl_actor_wake(tracker, receiver,
                  (BlWaking){event->time_ns, sender->id, event->text,
                             .cause = is_port ? BL_CAUSE_PORT : BL_CAUSE_MESSAGE});
}

static void track_receive(BlStateTracker *tracker, BlActorState *actor, const BlEvent *event) {
  actor->has_sent_afar = false;
  bl_awaited_see_receive(&actor->awaited, event);
  if (!actor->is_gap_open)
    return;
  const BlActorEntry *peer = &tracker->context.actor_table->members[event->peer];
  BlWaking waking = {BL_UNKNOWN, event->peer, event->text,
                     .cause = peer->is_port ? BL_CAUSE_PORT : BL_CAUSE_MESSAGE};
  if (event->message.role == BL_ROLE_TIMER) {
    waking = (BlWaking){BL_UNKNOWN, .label = event->text, .cause = BL_CAUSE_TIMER};
  } else if (event->message.role == BL_ROLE_DOWN || event->message.role == BL_ROLE_EXIT) {
    waking.cause = BL_CAUSE_EXIT;
    if (bl_find_actor_state(tracker, event->peer) && peer->end_ns <= event->time_ns)
      waking.time_ns = peer->end_ns;
    waking.is_inferred = true;
  } else if (event->message.delay_ns != BL_UNKNOWN && bl_find_actor_state(tracker, event->peer)) {
    waking.time_ns = event->time_ns - event->message.delay_ns;
  }
  /* Before OTP 21, a receive is stamped when the message is delivered. */
  if (actor->gap.span.to_ns == BL_TIME_MAX && actor->member->has_runs) {
    waking.time_ns = event->time_ns;
    waking.is_inferred = false;
  }
  bl_gap_see_receive(&actor->gap, waking);
}

static void track_first_records(BlActorState *actor, const BlEvent *event) {
  const BlSightings *seen = &actor->member->seen;
  if (!actor->has_met_record && actor->member->is_accepted) {
    actor->is_alive = true;
    /* Without the link to its owner, it may have been accepted before a history's start. */
    if (actor->member->parent_address)
      actor->member->start_ns = event->time_ns;
  }
  if (!actor->has_met_record && seen->starts_inactive)
    actor->is_active = true;
  actor->has_met_record = true;
  if (bl_event_is(event, BL_TRACE_KINDS) && !actor->has_met_trace_record) {
    actor->has_met_trace_record = true;
    actor->is_running = seen->starts_with_out;
    actor->scheduler = event->kind == BL_EVENT_PRESENT ? seen->first_scheduler : event->scheduler;
  }
}

/* A run that began unseen has no `in`. */
static void find_again(const BlStateTracker *tracker, BlActorState *actor, const BlEvent *event) {
  if (tracker->is_paused)
    return;
  if (actor->member->has_runs && bl_event_is(event, BL_KIND(SEND) | BL_KIND(GC_START) | BL_KIND(SPAWN))) {
    actor->is_running = true;
    actor->scheduler = event->scheduler;
  }
  actor->is_lost =
      !actor->is_running && !bl_event_is(event, BL_PROFILE_KINDS | BL_KIND(PRESENT) | BL_RUN_KINDS);
}

/* Only a wait can be cut short afterwards, since it is in none of the node's counts. */
static void track_unseen(BlStateTracker *tracker, BlActorState *actor, const BlEvent *event) {
  bool is_waiting = actor->span.flags == BL_STATE_WAITING;
  bl_actor_lose(tracker, actor,
                is_waiting ? MAX(event->time_ns - event->during.length_ns, actor->since_ns) : event->time_ns);
}

static void track_timed(BlStateTracker *tracker, BlActorState *actor, const BlEvent *event) {
  if (G_UNLIKELY(!actor->has_met_trace_record))
    track_first_records(actor, event);
  if (bl_event_is(event,
                  BL_PROFILE_KINDS | BL_KIND(TRACED) | BL_KIND(PRESENT) | BL_KIND(IN) | BL_KIND(OUT)) &&
      event->function)
    actor->location = event->function;
  if (G_UNLIKELY(actor->is_lost))
    find_again(tracker, actor, event);
  BlActorState *child = NULL;
  switch (event->kind) {
  case BL_EVENT_UNSEEN:
    track_unseen(tracker, actor, event);
    break;
  case BL_EVENT_PRESENT:
    actor->gap.out_state = actor->out_state = event->run.out_state;
    break;
  case BL_EVENT_ACTIVE:
  case BL_EVENT_INACTIVE:
    actor->is_active = event->kind == BL_EVENT_ACTIVE;
    break;
  case BL_EVENT_IN:
  case BL_EVENT_IN_EXITING:
    track_in(tracker, actor, event);
    break;
  case BL_EVENT_OUT:
  case BL_EVENT_OUT_EXITING:
    track_out(tracker, actor, event);
    break;
  case BL_EVENT_GC_START:
  case BL_EVENT_GC_END:
    actor->is_in_gc = event->kind == BL_EVENT_GC_START;
    break;
  case BL_EVENT_SPAWN:
    if ((child = bl_find_actor_state(tracker, event->peer)))
      track_birth(tracker, child, event->time_ns, actor->id);
    break;
  case BL_EVENT_SPAWNED:
  case BL_EVENT_OPEN:
    track_birth(tracker, actor, event->time_ns, event->peer);
    break;
  case BL_EVENT_EXIT:
    actor->is_alive = false;
    actor->has_exited = true;
    if (actor->trace_records_left == 1)
      bl_queues_end_run(tracker->queues, actor->queue, event->time_ns, actor->id);
    break;
  case BL_EVENT_SEND:
    track_send(tracker, actor, event);
    break;
  case BL_EVENT_RECEIVE:
    track_receive(tracker, actor, event);
    break;
  default:
    break;
  }
  /* In a file, nothing shows that a run or a collection went on past the last trace record. */
  if (bl_event_is(event, BL_TRACE_KINDS) && --actor->trace_records_left == 0 &&
      (!tracker->context.is_traced_to_end || actor->member->seen.is_unseen || actor->member->is_port)) {
    bl_queues_end_run(tracker->queues, actor->queue, event->time_ns, actor->id);
    actor->is_lost |= actor->is_running && tracker->context.node->facts.recorder && !actor->member->is_port;
    actor->is_running = actor->is_in_gc = false;
  }
}

static void track_actor(BlStateTracker *tracker, BlActorState *actor, const BlEvent *event) {
  /* Half of a typical recording is calls, which change nothing here. */
  if (bl_event_is(event, BL_CALL_KINDS) && actor->has_met_trace_record && actor->trace_records_left > 1) {
    actor->trace_records_left--;
    return;
  }
  if (bl_event_is_timed(event))
    track_timed(tracker, actor, event);
  bl_actor_settle(tracker, actor, event->time_ns, track_migration(actor, event));
  if (event->kind == BL_EVENT_EXIT)
    bl_track_writer_release(tracker->context.writer,
                            (BlTrack){&bl_states_stream, actor->id, tracker->context.node_id});
}

/* While the tracing has paused, no state is known, not even of a process that is born. */
static void track_pause(BlStateTracker *tracker, const BlEvent *event) {
  int64_t time_ns = event->time_ns;
  tracker->pauses[event->pause.is_for_budget] = event->kind == BL_EVENT_PAUSE;
  bool is_paused = tracker->is_paused = tracker->pauses[false] || tracker->pauses[true];
  bl_load_tracker_set_paused(tracker->context.load, time_ns, is_paused);
  for (guint i = 0; is_paused && i < tracker->listed->len; i++) {
    BlActorState *actor = bl_find_actor_state(tracker, g_array_index(tracker->listed, uint32_t, i));
    bl_actor_lose(tracker, actor, time_ns);
    actor->is_listed = false;
  }
  if (is_paused)
    g_array_set_size(tracker->listed, 0);
}

void bl_state_tracker_track(BlStateTracker *tracker, const BlEvent *events, size_t count) {
  for (const BlEvent *event = events; event < events + count; event++) {
    BlActorState *actor =
        event->kind == BL_EVENT_SAMPLE ? NULL : bl_find_actor_state(tracker, event->subject);
    if (actor)
      track_actor(tracker, actor, event);
    else if (bl_event_is(event, BL_KIND(PAUSE) | BL_KIND(RESUME)))
      track_pause(tracker, event);
    else if (bl_event_is(event, BL_PROFILE_KINDS) && bl_event_is_timed(event) &&
             event->scheduler != BL_NO_SCHEDULER)
      bl_load_tracker_set_awake(tracker->context.load, event->time_ns, event->scheduler,
                                event->kind == BL_EVENT_ACTIVE);
  }
  if (count > 0)
    tracker->now_ns = events[count - 1].time_ns;
}
