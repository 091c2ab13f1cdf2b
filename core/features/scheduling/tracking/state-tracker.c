#include "core/features/scheduling/tracking/state-tracker.h"

#include "core/features/scheduling/streams.h"
#include "core/features/scheduling/tracking/run-order.h"
#include "core/features/scheduling/tracking/state-rows.h"

typedef struct {
  BlActorEntry *member;
  uint32_t id;
  /* The span that is open. */
  int64_t since_ns;
  BlStateValues span;
  bool has_spans;
  /* The latest gap, until it has been explained. */
  bool is_gap_open;
  BlGap gap;
  BlHeldRows *held;
  /* What the records have said so far. */
  bool is_alive;
  bool has_exited;
  bool is_running;
  bool is_active; /* by its profile records, or else as far as is known yet */
  bool is_in_gc;
  bool is_lost;
  bool is_urgent;
  bool is_inferring; /* It has runs, and no profile records. */
  bool has_met_record;
  bool has_met_trace_record;
  bool has_sent_afar;
  bool is_counted_in_queue;
  bool has_changed_queue;
  bool is_listed; /* among those whom a pause makes unknown */
  uint8_t out_state;
  uint16_t scheduler;        /* of its latest run */
  uint16_t normal_scheduler; /* the last that was not dirty, or 0 */
  uint16_t queue;
  BlAwaited awaited;
  uint32_t location;
  uint32_t resumed_in; /* where its latest gap ended, which places a wait that began unseen */
  uint64_t ins;
  uint64_t trace_records_left; /* counted down from the input counts, if those are whole */
} Actor;

struct BlStateTracker {
  BlStateContext context;
  BlStateRows rows;
  BlPlaces places;
  BlQueues *queues;
  bool is_paused;
  bool pauses[2]; /* for another reason, and for the budget */
  bool has_out_states;
  int64_t now_ns;
  GArray *actors; /* Actor, by index */
  GArray *listed; /* uint32_t: the ids of those whose state has been known since the last pause */
};

static BlState state_of(const Actor *actor) {
  const BlActorEntry *member = actor->member;
  if (!actor->is_alive)
    return BL_STATE_ABSENT;
  if (actor->is_running)
    return BL_STATE_RUNNING;
  if (actor->is_lost || (!member->has_runs && !member->seen.has_profile))
    return BL_STATE_ALIVE;
  if (!actor->is_active)
    return BL_STATE_WAITING;
  return member->has_runs ? BL_STATE_RUNNABLE : BL_STATE_ACTIVE;
}

static bool is_between_runs(BlState state) {
  return state == BL_STATE_WAITING || state == BL_STATE_RUNNABLE;
}

/* NULL for an actor of another node, or for none. */
static Actor *find_actor(const BlStateTracker *tracker, uint32_t id) {
  BlActorPlace place = tracker->context.actor_table->places[id];
  return place.node == tracker->context.node_id ? &g_array_index(tracker->actors, Actor, place.index) : NULL;
}

static void count_state(BlStateTracker *tracker, const Actor *actor, BlState state, int64_t time_ns,
                        int change) {
  static const unsigned columns[BL_N_STATES] = {[BL_STATE_RUNNABLE] = BL_LOAD_RUNNABLE,
                                                [BL_STATE_ACTIVE] = BL_LOAD_ACTIVE,
                                                [BL_STATE_RUNNING] = BL_LOAD_RUNNING};
  if (state >= BL_STATE_RUNNABLE)
    bl_load_tracker_count(tracker->context.load, time_ns,
                          actor->member->is_port ? BL_LOAD_PORTS : columns[state], change);
}

static void update_load(BlStateTracker *tracker, const Actor *actor, BlStateValues next, int64_t time_ns) {
  BlLoadTracker *load = tracker->context.load;
  BlState before = bl_flags_state(actor->span.flags);
  BlState after = bl_flags_state(next.flags);
  if (before != after) {
    count_state(tracker, actor, before, time_ns, -1);
    count_state(tracker, actor, after, time_ns, 1);
  }
  if (actor->member->is_port)
    return;
  if ((before == BL_STATE_ABSENT) != (after == BL_STATE_ABSENT))
    bl_load_tracker_count(load, time_ns, BL_LOAD_ALIVE, after == BL_STATE_ABSENT ? -1 : 1);
  if (actor->span.scheduler != next.scheduler) {
    /* Taking 1 from the stored 0 for "none" gives BL_NO_SCHEDULER. */
    if (before == BL_STATE_RUNNING)
      bl_load_tracker_end_run(load, time_ns, (uint16_t)(actor->span.scheduler - 1), actor->id);
    if (after == BL_STATE_RUNNING)
      bl_load_tracker_start_run(load, time_ns, (uint16_t)(next.scheduler - 1), actor->id);
  }
}

static void count_in_queue(BlStateTracker *tracker, Actor *actor, bool is_in_queue) {
  if (actor->is_counted_in_queue != is_in_queue)
    bl_queues_count(tracker->queues, actor->queue, is_in_queue ? 1 : -1);
  actor->is_counted_in_queue = is_in_queue;
}

static void open_gap(BlStateTracker *tracker, Actor *actor, int64_t time_ns) {
  actor->is_gap_open = true;
  actor->gap = (BlGap){{time_ns, BL_TIME_MAX},
                       .earliest_ns = BL_TIME_MAX,
                       .function = actor->location,
                       .awaited = actor->awaited,
                       .out_state = actor->out_state,
                       .is_dirty = actor->scheduler == BL_DIRTY_SCHEDULER,
                       .has_sent_afar = actor->has_sent_afar};
  count_in_queue(tracker, actor, actor->out_state == BL_OUT_RUNNABLE);
  actor->out_state = BL_OUT_UNKNOWN;
}

/* Profile records say whether it waited, and until when. */
static BlWaking explain_exact_gap(BlStateTracker *tracker, Actor *actor) {
  BlGap *gap = &actor->gap;
  if (!bl_state_rows_have_wait(actor->held))
    gap->out_state = BL_OUT_RUNNABLE;
  else if (gap->has_sent_afar && bl_id_set_has(tracker->context.names->sends, gap->function))
    gap->out_state = BL_OUT_SUSPENDED;
  else if (gap->out_state != BL_OUT_SUSPENDED)
    gap->out_state = BL_OUT_WAITING;
  BlWaking waking = bl_gap_explain(gap, &tracker->places);
  waking.is_inferred = false;
  return waking;
}

/* Writes the latest gap and what has followed it. `now_ns` ends one that no run has ended. */
static void close_gap(BlStateTracker *tracker, Actor *actor, int64_t now_ns) {
  BlGap *gap = &actor->gap;
  BlWaking waking = {0};
  bool is_ended = gap->span.to_ns != BL_TIME_MAX;
  if (!actor->is_gap_open)
    return;
  actor->is_gap_open = false;
  if (!is_ended && actor->is_inferring) {
    gap->span.to_ns = now_ns;
    gap->earliest_ns = bl_queues_earliest(tracker->queues, actor->queue, now_ns, false);
    waking = bl_gap_explain_last(gap, &tracker->places);
    count_in_queue(tracker, actor, false);
  } else if (is_ended) {
    waking = actor->is_inferring ? bl_gap_explain(gap, &tracker->places) : explain_exact_gap(tracker, actor);
  }
  if (actor->is_inferring && is_ended && !actor->is_urgent && !actor->has_changed_queue)
    bl_queues_pass(tracker->queues, actor->queue, waking.time_ns);
  if (actor->is_inferring && waking.time_ns < gap->span.to_ns) {
    actor->member->has_runnable = true;
    actor->member->is_runnable_inferred |= waking.is_inferred;
    tracker->context.node->contents |=
        BL_HAS_INFERRED_RUNNABLE | (tracker->has_out_states ? 0 : BL_HAS_GUESSED_STATES);
  }
  bl_gap_tell_blocked(gap, &tracker->places, &waking);
  uint32_t last_place = is_ended ? actor->resumed_in : actor->location;
  bl_state_rows_release(&tracker->rows, &actor->held, actor->id, &waking, actor->is_inferring,
                        gap->function ? gap->function : last_place);
}

static void close_span(BlStateTracker *tracker, Actor *actor, int64_t time_ns, BlState next) {
  BlSpan span = {actor->since_ns, time_ns};
  /* A wait that began before the recording is placed by the record that ends it, or by the recorder. */
  if (bl_flags_state(actor->span.flags) == BL_STATE_WAITING && !actor->span.function)
    actor->span.function = actor->location;
  actor->since_ns = time_ns;
  bool is_before_birth = actor->span.flags == BL_STATE_ABSENT && !actor->has_spans;
  if ((bl_span_length(span) == 0 || is_before_birth) && !actor->span.migrated_from)
    return;
  actor->has_spans = true;
  /* Idle processes are many, so the moment between an `out` and its `inactive` is not held for the cause. */
  if (!actor->is_gap_open || (!actor->held && next == BL_STATE_WAITING && !actor->is_inferring))
    bl_state_rows_write(&tracker->rows, actor->id, span, actor->span);
  else if (!bl_state_rows_hold(&tracker->rows, &actor->held, span, actor->span))
    close_gap(tracker, actor, time_ns);
}

/* Starts a new span if the actor's state has changed. `migrated_from` is 0 unless it has just migrated. */
static void settle(BlStateTracker *tracker, Actor *actor, int64_t time_ns, uint16_t migrated_from) {
  if (G_UNLIKELY(!actor->is_listed) && actor->is_alive && !actor->is_lost) {
    actor->is_listed = true;
    g_array_append_val(tracker->listed, actor->id);
  }
  BlState state = state_of(actor);
  uint16_t scheduler = state == BL_STATE_RUNNING ? actor->scheduler : BL_NO_SCHEDULER;
  BlStateValues next = {.function = state == BL_STATE_WAITING ? actor->location : 0,
                        .scheduler = (uint16_t)((migrated_from ? actor->normal_scheduler : scheduler) + 1),
                        .migrated_from = migrated_from,
                        .flags = (uint8_t)(state | (actor->is_in_gc && actor->is_alive ? BL_FLAG_IN_GC : 0))};
  if (!migrated_from && next.flags == actor->span.flags && next.scheduler == actor->span.scheduler)
    return;
  BlState before = bl_flags_state(actor->span.flags);
  if (is_between_runs(before) && state >= BL_STATE_ACTIVE) {
    actor->gap.span.to_ns = time_ns;
    actor->resumed_in = actor->location;
  }
  close_span(tracker, actor, time_ns, state);
  if (state <= BL_STATE_ALIVE || (before >= BL_STATE_ACTIVE && state < BL_STATE_ACTIVE))
    close_gap(tracker, actor, time_ns);
  if (is_between_runs(state) && !actor->is_gap_open)
    open_gap(tracker, actor, time_ns);
  update_load(tracker, actor, next, time_ns);
  actor->span = next;
}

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
                              .actors = g_array_new(FALSE, TRUE, sizeof(Actor)),
                              .listed = g_array_new(FALSE, FALSE, sizeof(uint32_t))};
  return tracker;
}

/* One that has no record of its birth is alive from the start. */
static void admit(BlStateTracker *tracker, Actor *actor, uint32_t id) {
  const BlActorEntry *member = actor->member;
  const BlSightings *seen = &member->seen;
  actor->id = id;
  actor->is_alive = !seen->is_born && !member->is_accepted && (seen->trace_records > 0 || seen->has_profile);
  actor->is_lost = tracker->is_paused;
  actor->scheduler = BL_NO_SCHEDULER;
  actor->trace_records_left = tracker->context.is_whole ? seen->trace_records : UINT64_MAX;
  settle(tracker, actor, tracker->now_ns, 0);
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
    Actor *actor = &g_array_index(tracker->actors, Actor, i);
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
    g_free(g_array_index(tracker->actors, Actor, i).held);
  g_array_unref(tracker->actors);
  g_array_unref(tracker->listed);
  bl_state_rows_clear(&tracker->rows);
  bl_places_end(&tracker->places);
  bl_queues_free(tracker->queues);
  g_free(tracker);
}

/* Something has been sent to it, or it has been spawned. A wait in the queue needs a run to end it. */
static void wake(BlStateTracker *tracker, Actor *actor, BlWaking waking) {
  if (!actor->is_gap_open || actor->gap.span.to_ns != BL_TIME_MAX || actor->gap.send.cause)
    return;
  actor->gap.send = waking;
  if (actor->is_inferring && actor->gap.out_state != BL_OUT_SUSPENDED &&
      actor->ins + actor->member->own_wake_ups < actor->member->seen.ins) {
    actor->is_active = true;
    count_in_queue(tracker, actor, true);
    settle(tracker, actor, waking.time_ns, 0);
  }
}

static void track_birth(BlStateTracker *tracker, Actor *actor, int64_t time_ns, uint32_t parent) {
  if (actor->is_alive || actor->has_exited)
    return;
  actor->is_alive = true;
  actor->is_lost = tracker->is_paused;
  actor->is_active |= !actor->member->is_port && actor->member->seen.has_profile;
  settle(tracker, actor, time_ns, 0);
  if (!actor->member->is_port)
    wake(tracker, actor, (BlWaking){time_ns, parent, .cause = BL_CAUSE_SPAWN});
}

/* Returns the scheduler that it has left, or 0. */
static uint16_t track_migration(Actor *actor, const BlEvent *event) {
  if (event->kind != BL_EVENT_IN || actor->member->is_port || event->scheduler == BL_NO_SCHEDULER ||
      event->scheduler == BL_DIRTY_SCHEDULER)
    return 0;
  uint16_t before = actor->normal_scheduler;
  actor->normal_scheduler = event->scheduler;
  return before == event->scheduler ? 0 : before;
}

static void lose(BlStateTracker *tracker, Actor *actor, int64_t time_ns) {
  bl_queues_end_run(tracker->queues, actor->queue, time_ns, actor->id);
  actor->is_running = actor->is_in_gc = actor->is_active = false;
  actor->is_lost = true;
  actor->awaited = (BlAwaited){0};
  tracker->context.node->contents |= time_ns < tracker->context.node->duration_ns ? BL_HAS_UNKNOWN_STATES : 0;
  settle(tracker, actor, time_ns, 0);
}

/* A process joins the queue of the scheduler that it last ran on, though another may take it from there. */
static void leave_queue(BlStateTracker *tracker, Actor *actor, const BlEvent *event) {
  uint16_t queue = bl_queues_find(tracker->queues, event, actor->queue);
  bl_queues_end_run(tracker->queues, actor->queue, event->time_ns, actor->id);
  actor->is_urgent = event->kind == BL_EVENT_IN && event->run.is_urgent;
  actor->gap.is_dirty |= queue == BL_NO_QUEUE;
  uint16_t joined = actor->queue ? actor->queue : queue;
  actor->gap.earliest_ns = bl_queues_earliest(tracker->queues, joined, event->time_ns, actor->is_urgent);
  actor->gap.has_idled =
      bl_queues_last_idle(tracker->queues, joined, event->time_ns) > actor->gap.span.from_ns;
  actor->gap.is_alone = !bl_queues_has_run_since(tracker->queues, joined, actor->gap.span.from_ns);
  count_in_queue(tracker, actor, false);
  actor->has_changed_queue = actor->queue && queue != actor->queue;
  actor->queue = queue;
  Actor *unfinished =
      find_actor(tracker, bl_queues_start_run(tracker->queues, queue, event->time_ns, actor->id));
  if (unfinished && unfinished->is_running && tracker->context.node->facts.recorder &&
      event->scheduler != BL_NO_SCHEDULER)
    lose(tracker, unfinished, event->time_ns);
}

static void track_in(BlStateTracker *tracker, Actor *actor, const BlEvent *event) {
  track_birth(tracker, actor, event->time_ns, 0);
  actor->ins++;
  if (!actor->member->is_port && actor->member->has_runs)
    leave_queue(tracker, actor, event);
  actor->is_running = actor->member->has_runs;
  actor->scheduler = event->scheduler;
  actor->is_active &= !actor->is_inferring;
  actor->out_state = BL_OUT_UNKNOWN;
}

static void track_out(BlStateTracker *tracker, Actor *actor, const BlEvent *event) {
  bl_queues_end_run(tracker->queues, actor->queue, event->time_ns, actor->id);
  actor->is_running = false;
  actor->out_state = (uint8_t)(event->kind == BL_EVENT_OUT ? event->run.out_state : BL_OUT_RUNNABLE);
  actor->is_active |= actor->is_inferring && actor->out_state == BL_OUT_RUNNABLE;
}

static void track_send(BlStateTracker *tracker, Actor *sender, const BlEvent *event) {
  Actor *receiver = find_actor(tracker, event->peer);
  bool is_port = sender->member->is_port;
  if (!is_port)
    bl_awaited_see_send(&sender->awaited, receiver ? &receiver->awaited : NULL, event);
  sender->has_sent_afar = !receiver && tracker->context.node->contents & BL_HAS_TRAFFIC;
  /* It has done something, so what it receives from now on did not wake it. */
  if (sender->gap.span.to_ns != BL_TIME_MAX && sender->gap.receive.cause)
    close_gap(tracker, sender, event->time_ns);
  if (receiver && !(is_port && bl_id_set_has(tracker->context.names->port_results, event->text)))
    wake(tracker, receiver,
         (BlWaking){event->time_ns, sender->id, event->text,
                    .cause = is_port ? BL_CAUSE_PORT : BL_CAUSE_MESSAGE});
}

static void track_receive(BlStateTracker *tracker, Actor *actor, const BlEvent *event) {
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
    if (find_actor(tracker, event->peer) && peer->end_ns <= event->time_ns)
      waking.time_ns = peer->end_ns;
    waking.is_inferred = true;
  } else if (event->message.delay_ns != BL_UNKNOWN && find_actor(tracker, event->peer)) {
    waking.time_ns = event->time_ns - event->message.delay_ns;
  }
  /* Before OTP 21, a receive is stamped when the message is delivered. */
  if (actor->gap.span.to_ns == BL_TIME_MAX && actor->member->has_runs) {
    waking.time_ns = event->time_ns;
    waking.is_inferred = false;
  }
  bl_gap_see_receive(&actor->gap, waking);
}

static void track_first_records(Actor *actor, const BlEvent *event) {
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
static void find_again(const BlStateTracker *tracker, Actor *actor, const BlEvent *event) {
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
static void track_unseen(BlStateTracker *tracker, Actor *actor, const BlEvent *event) {
  bool is_waiting = actor->span.flags == BL_STATE_WAITING;
  lose(tracker, actor,
       is_waiting ? MAX(event->time_ns - event->during.length_ns, actor->since_ns) : event->time_ns);
}

static void track_timed(BlStateTracker *tracker, Actor *actor, const BlEvent *event) {
  if (G_UNLIKELY(!actor->has_met_trace_record))
    track_first_records(actor, event);
  if (bl_event_is(event,
                  BL_PROFILE_KINDS | BL_KIND(TRACED) | BL_KIND(PRESENT) | BL_KIND(IN) | BL_KIND(OUT)) &&
      event->function)
    actor->location = event->function;
  if (G_UNLIKELY(actor->is_lost))
    find_again(tracker, actor, event);
  Actor *child = NULL;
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
    if ((child = find_actor(tracker, event->peer)))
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

static void track_actor(BlStateTracker *tracker, Actor *actor, const BlEvent *event) {
  /* Half of a typical recording is calls, which change nothing here. */
  if (bl_event_is(event, BL_CALL_KINDS) && actor->has_met_trace_record && actor->trace_records_left > 1) {
    actor->trace_records_left--;
    return;
  }
  if (bl_event_is_timed(event))
    track_timed(tracker, actor, event);
  settle(tracker, actor, event->time_ns, track_migration(actor, event));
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
    Actor *actor = find_actor(tracker, g_array_index(tracker->listed, uint32_t, i));
    lose(tracker, actor, time_ns);
    actor->is_listed = false;
  }
  if (is_paused)
    g_array_set_size(tracker->listed, 0);
}

void bl_state_tracker_track(BlStateTracker *tracker, const BlEvent *events, size_t count) {
  for (const BlEvent *event = events; event < events + count; event++) {
    Actor *actor = event->kind == BL_EVENT_SAMPLE ? NULL : find_actor(tracker, event->subject);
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

/* A gap that is open is written as it has been taken so far, with what is known of its cause. */
void bl_state_tracker_write_open(const BlStateTracker *tracker, BlTrackWriter *writer, int64_t now_ns) {
  BlStateRows rows = {writer, .node = tracker->context.node_id};
  for (guint i = 0; i < tracker->actors->len; i++) {
    const Actor *actor = &g_array_index(tracker->actors, Actor, i);
    BlWaking waking = actor->gap.send;
    if (actor->gap.out_state == BL_OUT_RUNNABLE)
      waking = (BlWaking){.cause = BL_CAUSE_PREEMPTION};
    else if (!waking.cause)
      waking = actor->gap.receive;
    bl_gap_tell_blocked(&actor->gap, &tracker->places, &waking);
    BlStateValues values = actor->span;
    if (bl_flags_state(values.flags) == BL_STATE_WAITING && !values.function)
      values.function = actor->location;
    bl_state_rows_write_open(&rows, actor->held, actor->id,
                             (BlSpan){actor->since_ns, actor->is_alive ? now_ns : 0}, values, &waking);
  }
}

void bl_state_tracker_finish(BlStateTracker *tracker) {
  int64_t end_ns = tracker->context.node->duration_ns;
  for (guint i = 0; i < tracker->actors->len; i++) {
    Actor *actor = &g_array_index(tracker->actors, Actor, i);
    if (actor->is_alive || actor->span.migrated_from)
      close_span(tracker, actor, actor->is_alive ? end_ns : actor->since_ns, BL_STATE_ABSENT);
    close_gap(tracker, actor, end_ns);
  }
}
