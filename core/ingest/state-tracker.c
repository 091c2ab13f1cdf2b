#include "core/ingest/state-tracker.h"

typedef struct {
  BlMember *member;
  uint32_t id;
  /* The span that is open. */
  int64_t since_ns;
  uint64_t span[BL_STATES_COLUMNS];
  bool has_spans;
  /* What the records have said so far. */
  bool is_alive;
  bool has_exited;
  bool is_running;
  bool is_active; /* by its profile records, or else by inference */
  bool is_in_gc;
  bool is_inferring;
  bool has_met_record;
  bool has_met_trace_record;
  uint16_t scheduler;        /* while it runs */
  uint16_t normal_scheduler; /* the last that was not dirty, or 0 */
  uint32_t location;
  uint32_t undelivered; /* messages sent to it since it last came in, and not yet received */
  /* Counted down from the census. */
  uint64_t trace_records_left;
  uint64_t ins_left;
  uint64_t receives_left;
} Actor;

struct BlStateTracker {
  const BlDefinitions *definitions;
  BlTrackWriter *writer;
  BlLoadTracker *load;
  BlNode *node;
  uint32_t node_id;
  uint32_t first_id;
  uint32_t count;
  uint64_t heap_words; /* of all */
  bool has_gaps;
  Actor actors[];
};

static BlState state_of(const Actor *actor) {
  const BlMember *member = actor->member;
  if (!actor->is_alive)
    return BL_STATE_ABSENT;
  if (actor->is_running)
    return BL_STATE_RUNNING;
  if (!member->has_runs && !member->seen.has_profile)
    return BL_STATE_ALIVE;
  if (!actor->is_active)
    return BL_STATE_WAITING;
  return member->has_runs ? BL_STATE_RUNNABLE : BL_STATE_ACTIVE;
}

static void count_state(BlStateTracker *tracker, const Actor *actor, BlState state, int64_t time_ns,
                        int change) {
  static const unsigned columns[BL_N_STATES] = {[BL_STATE_RUNNABLE] = BL_LOAD_RUNNABLE,
                                                [BL_STATE_ACTIVE] = BL_LOAD_ACTIVE,
                                                [BL_STATE_RUNNING] = BL_LOAD_RUNNING};
  if (state >= BL_STATE_RUNNABLE)
    bl_load_tracker_count(tracker->load, time_ns, actor->member->is_port ? BL_LOAD_PORTS : columns[state],
                          change);
}

static void update_load(BlStateTracker *tracker, const Actor *actor, const uint64_t *next, int64_t time_ns) {
  BlState before = bl_flags_state(actor->span[BL_STATES_FLAGS]);
  BlState after = bl_flags_state(next[BL_STATES_FLAGS]);
  if (before != after) {
    count_state(tracker, actor, before, time_ns, -1);
    count_state(tracker, actor, after, time_ns, 1);
  }
  if (actor->member->is_port)
    return;
  if ((before == BL_STATE_ABSENT) != (after == BL_STATE_ABSENT))
    bl_load_tracker_count(tracker->load, time_ns, BL_LOAD_ALIVE, after == BL_STATE_ABSENT ? -1 : 1);
  if (actor->span[BL_STATES_SCHEDULER] != next[BL_STATES_SCHEDULER]) {
    /* Taking 1 from the stored 0 for "none" gives BL_NO_SCHEDULER. */
    if (before == BL_STATE_RUNNING)
      bl_load_tracker_end_run(tracker->load, time_ns, (uint16_t)(actor->span[BL_STATES_SCHEDULER] - 1),
                              actor->id);
    if (after == BL_STATE_RUNNING)
      bl_load_tracker_start_run(tracker->load, time_ns, (uint16_t)(next[BL_STATES_SCHEDULER] - 1), actor->id);
  }
}

static BlTrack track_of(const BlStateTracker *tracker, const Actor *actor, BlStream stream) {
  return (BlTrack){stream, actor->id, tracker->node_id};
}

static void close_span(BlStateTracker *tracker, Actor *actor, int64_t time_ns) {
  /* A wait that began before the recording is placed by the record that ends it, or by the recorder. */
  if (bl_flags_state(actor->span[BL_STATES_FLAGS]) == BL_STATE_WAITING && !actor->span[BL_STATES_FUNCTION])
    actor->span[BL_STATES_FUNCTION] = actor->location;
  bool is_before_birth = actor->span[BL_STATES_FLAGS] == BL_STATE_ABSENT && !actor->has_spans;
  if ((time_ns > actor->since_ns && !is_before_birth) || actor->span[BL_STATES_MIGRATED_FROM]) {
    bl_track_writer_append(tracker->writer, track_of(tracker, actor, BL_STREAM_STATES),
                           (BlSpan){actor->since_ns, time_ns}, actor->span);
    actor->has_spans = true;
  }
  actor->since_ns = time_ns;
}

/* Starts a new span if the actor's state has changed. `migrated_from` is 0 unless it has just migrated. */
static void settle(BlStateTracker *tracker, Actor *actor, int64_t time_ns, uint16_t migrated_from) {
  BlState state = state_of(actor);
  uint16_t scheduler = state == BL_STATE_RUNNING ? actor->scheduler : BL_NO_SCHEDULER;
  uint64_t next[BL_STATES_COLUMNS] = {
      [BL_STATES_FLAGS] = state | (actor->is_in_gc && actor->is_alive ? BL_FLAG_IN_GC : 0),
      [BL_STATES_SCHEDULER] = (uint16_t)((migrated_from ? actor->normal_scheduler : scheduler) + 1),
      [BL_STATES_FUNCTION] = state == BL_STATE_WAITING ? actor->location : 0,
      [BL_STATES_MIGRATED_FROM] = migrated_from,
  };
  if (!migrated_from && next[BL_STATES_FLAGS] == actor->span[BL_STATES_FLAGS] &&
      next[BL_STATES_SCHEDULER] == actor->span[BL_STATES_SCHEDULER])
    return;
  close_span(tracker, actor, time_ns);
  update_load(tracker, actor, next, time_ns);
  memcpy(actor->span, next, sizeof next);
}

static void note_contents(BlNode *node, const BlMember *member) {
  if (member->is_port)
    node->contents |= member->has_runs || member->seen.has_profile ? BL_HAS_PORT_ACTIVITY : 0;
  else if (member->seen.has_profile)
    node->contents |= BL_HAS_PROCESS_PROFILE | (member->has_runs ? BL_HAS_RUNS : BL_HAS_UNSPLIT_ACTIVE);
  else if (member->has_runs)
    node->contents |= BL_HAS_RUNS;
}

BlStateTracker *bl_state_tracker_new(BlCast *cast, uint32_t node_id, BlNode *node, BlTrackWriter *writer,
                                     BlLoadTracker *load) {
  uint32_t first_id = cast->first_of_node[node_id];
  uint32_t count = cast->first_of_node[node_id + 1] - first_id;
  BlStateTracker *tracker = g_malloc(sizeof(BlStateTracker) + count * sizeof(Actor));
  *tracker = (BlStateTracker){cast->definitions, writer, load, node, node_id, first_id, count, 0, false};
  const BlVm *vm = g_array_index(cast->map->nodes, BlNodeSources, node_id).vm;
  tracker->has_gaps = vm && vm->has_gaps;
  bool are_runs_traced = false;
  for (uint32_t i = 0; i < count; i++)
    are_runs_traced |= cast->members[first_id + i].seen.has_plain_runs;
  for (uint32_t i = 0; i < count; i++) {
    BlMember *member = &cast->members[first_id + i];
    const BlSightings *seen = &member->seen;
    member->has_runs = seen->has_plain_runs || (are_runs_traced && seen->ins > 0);
    note_contents(node, member);
    tracker->actors[i] = (Actor){.member = member,
                                 .id = first_id + i,
                                 .is_alive = !seen->is_born && !member->is_accepted &&
                                             (seen->trace_records > 0 || seen->has_profile),
                                 .is_inferring = member->has_runs && !seen->has_profile && !member->is_port,
                                 .scheduler = BL_NO_SCHEDULER,
                                 .trace_records_left = seen->trace_records,
                                 .ins_left = seen->ins,
                                 .receives_left = seen->receives};
    settle(tracker, &tracker->actors[i], 0, 0);
  }
  return tracker;
}

void bl_state_tracker_free(BlStateTracker *tracker) {
  g_free(tracker);
}

/* NULL for an actor of another node, or for none. */
static Actor *find_actor(BlStateTracker *tracker, uint32_t id) {
  return id - tracker->first_id < tracker->count ? &tracker->actors[id - tracker->first_id] : NULL;
}

/* An inferred wait in the run queue lasts until the next `in`, so there has to be one. */
static void infer_runnable(BlStateTracker *tracker, Actor *actor) {
  actor->member->is_runnable_inferred = true;
  actor->is_active = actor->ins_left > 0;
  tracker->node->contents |= BL_HAS_INFERRED_RUNNABLE;
}

static void track_birth(BlStateTracker *tracker, Actor *actor) {
  if (actor->is_alive || actor->has_exited)
    return;
  actor->is_alive = true;
  if (actor->is_inferring)
    infer_runnable(tracker, actor);
  else if (!actor->member->is_port)
    actor->is_active = actor->member->seen.has_profile;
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

static void track_in(BlStateTracker *tracker, Actor *actor, const BlEvent *event) {
  track_birth(tracker, actor);
  actor->ins_left--;
  actor->is_running = actor->member->has_runs;
  actor->scheduler = event->scheduler;
  if (actor->is_inferring) {
    actor->is_active = false;
    actor->undelivered = 0;
  }
}

/* The VM traces what port_control/3 and port_call/3 return as a send, but it enters no mailbox. */
static bool is_port_result(const BlStateTracker *tracker, const Actor *sender, const BlEvent *event) {
  const char *label =
      sender->member->is_port ? bl_definitions_get_text(tracker->definitions, event->text) : NULL;
  return label && (g_str_equal(label, "{_,{control,_}}") || g_str_equal(label, "{_,{call,_}}"));
}

static void track_send(BlStateTracker *tracker, const Actor *sender, const BlEvent *event) {
  Actor *receiver = find_actor(tracker, event->peer);
  if (!receiver || !receiver->is_inferring || receiver->receives_left == 0 ||
      is_port_result(tracker, sender, event))
    return;
  receiver->undelivered++;
  infer_runnable(tracker, receiver);
  settle(tracker, receiver, event->time_ns, 0);
}

/* A message that is sent and received within one run does not make its receiver runnable afterwards. */
static void track_receive(Actor *actor, const BlEvent *event) {
  actor->receives_left--;
  if (actor->is_inferring && actor->is_running && event->delay_ns != BL_UNKNOWN &&
      event->schedulers < BL_FROM_NODE && actor->undelivered > 0 && --actor->undelivered == 0)
    actor->is_active = false;
}

static void track_heap(BlStateTracker *tracker, const Actor *actor, int64_t time_ns, uint32_t words) {
  tracker->heap_words += (uint64_t)words - actor->member->heap_words;
  actor->member->heap_words = words;
  tracker->node->contents |= BL_HAS_HEAP_SIZES;
  bl_track_writer_append(tracker->writer, bl_node_track(BL_STREAM_HEAPS, tracker->node_id),
                         (BlSpan){time_ns, time_ns},
                         (const uint64_t[BL_HEAPS_COLUMNS]){actor->id, words, tracker->heap_words});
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
  if (bl_event_is_trace(event) && !actor->has_met_trace_record) {
    actor->has_met_trace_record = true;
    actor->is_running = seen->starts_with_out;
    actor->scheduler = event->kind == BL_EVENT_PRESENT ? seen->first_scheduler : event->scheduler;
  }
}

/* A run that began in a gap has no `in`. */
static void resume_after_gap(Actor *actor, const BlEvent *event) {
  if (!actor->is_running && actor->member->has_runs &&
      (event->kind == BL_EVENT_SEND || event->kind == BL_EVENT_GC_START || event->kind == BL_EVENT_SPAWN)) {
    actor->is_running = true;
    actor->scheduler = event->scheduler;
  }
}

static void track_timed(BlStateTracker *tracker, Actor *actor, const BlEvent *event) {
  if (G_UNLIKELY(!actor->has_met_trace_record))
    track_first_records(actor, event);
  if (event->kind <= BL_EVENT_OUT && event->function)
    actor->location = event->function;
  if (G_UNLIKELY(tracker->has_gaps))
    resume_after_gap(actor, event);
  Actor *child = NULL;
  switch (event->kind) {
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
    actor->is_running = false;
    break;
  case BL_EVENT_GC_START:
  case BL_EVENT_GC_END:
    actor->is_in_gc = event->kind == BL_EVENT_GC_START;
    if (event->size)
      track_heap(tracker, actor, event->time_ns, event->size - 1);
    break;
  case BL_EVENT_SPAWN:
    if ((child = find_actor(tracker, event->peer))) {
      track_birth(tracker, child);
      settle(tracker, child, event->time_ns, 0);
    }
    break;
  case BL_EVENT_SPAWNED:
  case BL_EVENT_OPEN:
    track_birth(tracker, actor);
    break;
  case BL_EVENT_EXIT:
    actor->is_alive = false;
    actor->has_exited = true;
    if (actor->member->heap_words)
      track_heap(tracker, actor, event->time_ns, 0);
    break;
  case BL_EVENT_SEND:
    track_send(tracker, actor, event);
    break;
  case BL_EVENT_RECEIVE:
    track_receive(actor, event);
    break;
  default:
    break;
  }
  /* Nothing shows that a run or a collection went on past the last trace record. */
  if (bl_event_is_trace(event) && --actor->trace_records_left == 0)
    actor->is_running = actor->is_in_gc = false;
}

static void store_message(BlStateTracker *tracker, const Actor *actor, const BlEvent *event) {
  const uint64_t values[BL_MESSAGES_COLUMNS] = {
      [BL_MESSAGES_IS_RECEIVE] = event->kind == BL_EVENT_RECEIVE,
      [BL_MESSAGES_SIZE] = event->size,
      [BL_MESSAGES_LABEL] = event->text,
      [BL_MESSAGES_PEER] = event->peer,
      [BL_MESSAGES_ROLE] =
          event->role | (event->is_cut ? BL_ROLE_FLAG_CUT : 0) | (event->is_shared ? BL_ROLE_FLAG_SHARED : 0),
      [BL_MESSAGES_SCHEDULERS] = event->kind == BL_EVENT_RECEIVE ? event->schedulers : 0,
      [BL_MESSAGES_DELAY] = event->kind == BL_EVENT_RECEIVE ? (uint64_t)(event->delay_ns + 1) : 0};
  bl_track_writer_append(tracker->writer, track_of(tracker, actor, BL_STREAM_MESSAGES),
                         (BlSpan){event->time_ns, event->time_ns}, values);
}

void bl_state_tracker_track(BlStateTracker *tracker, const BlEvent *event) {
  Actor *actor = find_actor(tracker, event->subject);
  /* Half of a typical recording is calls, which change nothing here. */
  if (bl_event_is_call_or_return(event) && actor->has_met_trace_record && actor->trace_records_left > 1) {
    actor->trace_records_left--;
    return;
  }
  if (event->kind >= BL_EVENT_SEND)
    store_message(tracker, actor, event);
  if (bl_event_is_timed(event))
    track_timed(tracker, actor, event);
  settle(tracker, actor, event->time_ns, track_migration(actor, event));
  if (event->kind == BL_EVENT_EXIT) {
    bl_track_writer_release(tracker->writer, track_of(tracker, actor, BL_STREAM_STATES));
    bl_track_writer_release(tracker->writer, track_of(tracker, actor, BL_STREAM_MESSAGES));
  }
}

void bl_state_tracker_pause(BlStateTracker *tracker, uint32_t id, int64_t time_ns) {
  Actor *actor = find_actor(tracker, id);
  actor->is_running = actor->is_in_gc = actor->is_active = false;
  actor->undelivered = 0;
  settle(tracker, actor, time_ns, 0);
}

void bl_state_tracker_finish(BlStateTracker *tracker) {
  for (Actor *actor = tracker->actors; actor < tracker->actors + tracker->count; actor++) {
    if (actor->is_alive)
      close_span(tracker, actor, tracker->node->duration_ns);
    else if (actor->span[BL_STATES_MIGRATED_FROM])
      close_span(tracker, actor, actor->since_ns);
  }
}
