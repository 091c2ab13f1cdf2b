#include "core/features/scheduling/tracking/actor-state.h"

#include "core/features/scheduling/streams.h"

static BlState state_of(const BlActorState *actor) {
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

static void count_state(BlStateTracker *tracker, const BlActorState *actor, BlState state, int64_t time_ns,
                        int change) {
  static const unsigned columns[BL_N_STATES] = {[BL_STATE_RUNNABLE] = BL_LOAD_RUNNABLE,
                                                [BL_STATE_ACTIVE] = BL_LOAD_ACTIVE,
                                                [BL_STATE_RUNNING] = BL_LOAD_RUNNING};
  if (state >= BL_STATE_RUNNABLE)
    bl_load_tracker_count(tracker->context.load, time_ns,
                          actor->member->is_port ? BL_LOAD_PORTS : columns[state], change);
}

static void update_load(BlStateTracker *tracker, const BlActorState *actor, BlStateValues next,
                        int64_t time_ns) {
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

void bl_actor_count_in_queue(BlStateTracker *tracker, BlActorState *actor, bool is_in_queue, int64_t now_ns) {
  if (actor->is_counted_in_queue != is_in_queue)
    bl_queues_count(tracker->queues, actor->queue, is_in_queue ? 1 : -1, now_ns);
  actor->is_counted_in_queue = is_in_queue;
}

static void open_gap(BlStateTracker *tracker, BlActorState *actor, int64_t time_ns) {
  actor->is_gap_open = true;
  actor->gap = (BlGap){{time_ns, BL_TIME_MAX},
                       .earliest_ns = BL_TIME_MAX,
                       .function = actor->location,
                       .awaited = actor->awaited,
                       .out_state = actor->out_state,
                       .is_dirty = actor->scheduler == BL_DIRTY_SCHEDULER,
                       .has_sent_afar = actor->has_sent_afar};
  bl_actor_count_in_queue(tracker, actor, actor->out_state == BL_OUT_RUNNABLE, time_ns);
  actor->out_state = BL_OUT_UNKNOWN;
}

/* Profile records say whether it waited, and until when. */
static BlWaking explain_exact_gap(BlStateTracker *tracker, BlActorState *actor) {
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

void bl_actor_close_gap(BlStateTracker *tracker, BlActorState *actor, int64_t now_ns) {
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
    bl_actor_count_in_queue(tracker, actor, false, now_ns);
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

static void close_span(BlStateTracker *tracker, BlActorState *actor, int64_t time_ns, BlState next) {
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
    bl_actor_close_gap(tracker, actor, time_ns);
}

void bl_actor_settle(BlStateTracker *tracker, BlActorState *actor, int64_t time_ns, uint16_t migrated_from) {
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
    bl_actor_close_gap(tracker, actor, time_ns);
  if (is_between_runs(state) && !actor->is_gap_open)
    open_gap(tracker, actor, time_ns);
  update_load(tracker, actor, next, time_ns);
  actor->span = next;
}

void bl_actor_wake(BlStateTracker *tracker, BlActorState *actor, BlWaking waking) {
  if (!actor->is_gap_open || actor->gap.span.to_ns != BL_TIME_MAX || actor->gap.send.cause)
    return;
  actor->gap.send = waking;
  if (actor->is_inferring && actor->gap.out_state != BL_OUT_SUSPENDED &&
      actor->ins + actor->member->own_wake_ups < actor->member->seen.ins) {
    actor->is_active = true;
    bl_actor_count_in_queue(tracker, actor, true, waking.time_ns);
    bl_actor_settle(tracker, actor, waking.time_ns, 0);
  }
}

void bl_actor_lose(BlStateTracker *tracker, BlActorState *actor, int64_t time_ns) {
  bl_queues_end_run(tracker->queues, actor->queue, time_ns, actor->id);
  actor->is_running = actor->is_in_gc = actor->is_active = false;
  actor->is_lost = true;
  actor->awaited = (BlAwaited){0};
  tracker->context.node->contents |= time_ns < tracker->context.node->duration_ns ? BL_HAS_UNKNOWN_STATES : 0;
  bl_actor_settle(tracker, actor, time_ns, 0);
}

/* A gap that is open is written as it has been taken so far, with what is known of its cause. */
void bl_state_tracker_write_open(const BlStateTracker *tracker, BlTrackWriter *writer, int64_t now_ns) {
  BlStateRows rows = {writer, .node = tracker->context.node_id};
  for (guint i = 0; i < tracker->actors->len; i++) {
    const BlActorState *actor = &g_array_index(tracker->actors, BlActorState, i);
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
    BlActorState *actor = &g_array_index(tracker->actors, BlActorState, i);
    if (actor->is_alive || actor->span.migrated_from)
      close_span(tracker, actor, actor->is_alive ? end_ns : actor->since_ns, BL_STATE_ABSENT);
    bl_actor_close_gap(tracker, actor, end_ns);
  }
}
