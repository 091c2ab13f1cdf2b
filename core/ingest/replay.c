#include "core/ingest/replay.h"

#include "core/ingest/event-rows.h"
#include "core/ingest/message-tracker.h"
#include "core/ingest/own-wake-ups.h"
#include "core/ingest/profiles.h"
#include "core/ingest/stack-tracker.h"
#include "core/ingest/state-tracker.h"

enum { STEPS_PER_LOOKAHEAD = 8 };

typedef struct {
  const BlReplay *replay;
  uint32_t node_id;
  const BlNode *node;
  BlEventWindow *window;
  uint64_t produced;
  BlIdentityTracker *identities;
  BlMessageTracker *messages;
  BlStateTracker *states;
  BlLoadTracker *load;
  BlStackTracker *stacks; /* NULL for a node with no calls */
  BlChartTracker charts;
  BlEventRows rows;
  BlOwnWakeUps wake_ups;
  GHashTable *seen_again; /* actors, since the last pause; NULL before the first */
} Trackers;

/* Moves the event onto the node's axis, and from addresses to actors. */
static void track_early(Trackers *trackers, BlEvent *event) {
  const uint32_t *actor_of_address = trackers->replay->cast->actor_of_address;
  if (event->clock == trackers->node->clock && bl_event_is_timed(event)) {
    event->time_ns -= trackers->node->origin_ns;
  } else {
    event->time_ns = 0;
    event->clock = BL_CLOCK_NONE;
  }
  event->subject = actor_of_address[event->subject];
  if (event->kind == BL_EVENT_IN && event->scheduler != BL_NO_SCHEDULER &&
      event->scheduler != BL_DIRTY_SCHEDULER)
    trackers->replay->cast->members[event->subject].scheduler = event->scheduler;
  if (event->kind == BL_EVENT_SEQ_TRACE || event->kind == BL_EVENT_ET_CALL)
    bl_chart_tracker_track(&trackers->charts, event);
  if (event->kind == BL_EVENT_PAUSE)
    bl_message_tracker_forget(trackers->messages);
  if (event->kind == BL_EVENT_GROUP_CALL)
    bl_cluster_tracker_group_call(trackers->replay->cluster, event);
  if (event->kind >= BL_EVENT_SPAWN)
    bl_identity_tracker_track(trackers->identities, event);
  if (event->kind >= BL_EVENT_SEND)
    bl_message_tracker_track(trackers->messages, event, trackers->produced);
  else if (event->peer)
    event->peer = actor_of_address[event->peer];
  bl_own_wake_ups_track(&trackers->wake_ups, event, trackers->produced);
  trackers->produced++;
}

static void lose(Trackers *trackers, uint32_t id, int64_t time_ns) {
  bl_state_tracker_lose(trackers->states, id, time_ns);
  if (trackers->stacks)
    bl_stack_tracker_pause(trackers->stacks, id, time_ns);
}

/* There may be thousands of pauses, so after the first only those who have been seen again are visited. */
static void pause_tracing(Trackers *trackers, int64_t time_ns) {
  const uint32_t *first_of_node = trackers->replay->cast->first_of_node + trackers->node_id;
  bl_state_tracker_set_paused(trackers->states, time_ns, true);
  if (!trackers->seen_again) {
    for (uint32_t id = first_of_node[0]; id < first_of_node[1]; id++)
      lose(trackers, id, time_ns);
    trackers->seen_again = g_hash_table_new(NULL, NULL);
  }
  GHashTableIter actors;
  g_hash_table_iter_init(&actors, trackers->seen_again);
  for (gpointer id = NULL; g_hash_table_iter_next(&actors, &id, NULL);)
    lose(trackers, GPOINTER_TO_UINT(id), time_ns);
  g_hash_table_remove_all(trackers->seen_again);
}

static void see_again(Trackers *trackers, uint32_t id) {
  if (id && trackers->replay->cast->members[id].node == trackers->node_id)
    g_hash_table_add(trackers->seen_again, GUINT_TO_POINTER(id));
}

static void track_late(Trackers *trackers, const BlEvent *event) {
  if (G_UNLIKELY(trackers->seen_again)) {
    see_again(trackers, event->subject);
    see_again(trackers, event->peer);
  }
  if (trackers->stacks && bl_event_is_trace(event))
    bl_stack_tracker_track(trackers->stacks, event);
  if (event->kind == BL_EVENT_SAMPLE) {
    bl_profiles_store_sample(trackers->replay->recording, trackers->replay->writer, trackers->node_id, event);
  } else if (event->subject) {
    bl_event_rows_track(&trackers->rows, event);
    bl_state_tracker_track(trackers->states, event);
  } else if (event->kind == BL_EVENT_PAUSE) {
    pause_tracing(trackers, event->time_ns);
  } else if (event->kind == BL_EVENT_RESUME) {
    bl_state_tracker_set_paused(trackers->states, event->time_ns, false);
  } else if (bl_event_is_profile(event) && bl_event_is_timed(event)) {
    bl_load_tracker_set_awake(trackers->load, event->time_ns, event->scheduler,
                              event->kind == BL_EVENT_ACTIVE);
  }
}

static void consume_until(Trackers *trackers, uint64_t sequence) {
  BlEventWindow *window = trackers->window;
  const BlEvent *event = &window->events[window->consumed % window->size];
  for (; window->consumed < sequence; window->consumed++) {
    track_late(trackers, event);
    if (++event == window->events + window->size)
      event = window->events;
  }
}

static bool play_clock(Trackers *trackers, const GArray *sources, BlClock clock, GError **error) {
  const BlReplay *replay = trackers->replay;
  BlEventWindow *window = trackers->window;
  g_autoptr(BlMerge) merge = bl_sorter_merge(replay->sorter, sources, clock);
  for (size_t count = 1; count > 0;) {
    size_t at = trackers->produced % window->size;
    size_t room = MIN(window->size - at, window->size - replay->lookahead_events);
    if (!bl_merge_read(merge, window->events + at, room, &count, error))
      return false;
    for (size_t i = 0; i < count; i++)
      track_early(trackers, &window->events[at + i]);
    consume_until(trackers, trackers->produced - MIN(trackers->produced, replay->lookahead_events));
    bl_progress_advance(replay->progress, count);
    bl_progress_count_records(replay->progress, count);
    if (g_cancellable_set_error_if_cancelled(replay->cancellable, error) ||
        !bl_track_writer_check(replay->writer, error))
      return false;
  }
  return true;
}

/* No record gives a scheduler's first state, but one that first falls asleep was awake. */
static void wake_schedulers(const BlReplay *replay, uint32_t node_id, BlLoadTracker *load) {
  const BlCast *cast = replay->cast;
  const BlNode *node = bl_recording_node(replay->recording, node_id);
  g_autofree BlSightings *seen = g_new0(BlSightings, node->schedulers + 1);
  for (uint32_t id = 1;
       node->clock < BL_N_AXIS_CLOCKS && id < bl_definitions_address_limit(cast->definitions); id++) {
    if (cast->map->node_of_address[id] != node_id)
      continue;
    const BlAddress *address = bl_definitions_get_address(cast->definitions, id);
    if (address->kind == BL_ADDRESS_SCHEDULER && address->number <= node->schedulers)
      bl_sightings_merge(&seen[address->number], &bl_census_address(replay->census, id)->on[node->clock]);
  }
  for (uint32_t number = 1; number <= node->schedulers; number++)
    if (seen[number].starts_inactive)
      bl_load_tracker_set_awake(load, 0, (uint16_t)number, true);
}

static bool play(Trackers *trackers, const GArray *sources, GError **error) {
  const BlReplay *replay = trackers->replay;
  wake_schedulers(replay, trackers->node_id, trackers->load);
  bl_cluster_tracker_begin(replay->cluster, trackers->node_id, BL_NOT_ON_AXIS);
  /* Records off the axis are counted at time 0, so they go first. */
  for (BlClock clock = 0; clock < BL_N_CLOCKS; clock++)
    if (clock != trackers->node->clock && !play_clock(trackers, sources, clock, error))
      return false;
  bl_cluster_tracker_begin(replay->cluster, trackers->node_id, trackers->produced);
  if (!play_clock(trackers, sources, trackers->node->clock, error))
    return false;
  consume_until(trackers, trackers->produced);
  bl_message_tracker_finish(trackers->messages);
  bl_state_tracker_finish(trackers->states);
  bl_load_tracker_finish(trackers->load);
  if (trackers->stacks)
    bl_stack_tracker_finish(trackers->stacks);
  return true;
}

static BlStateTracker *new_state_tracker(const BlReplay *replay, uint32_t node_id, BlLoadTracker *load) {
  const BlCast *cast = replay->cast;
  const BlVm *vm = g_array_index(cast->map->nodes, BlNodeSources, node_id).vm;
  return bl_state_tracker_new(
      (BlStateContext){cast->members, cast->first_of_node[node_id],
                       cast->first_of_node[node_id + 1] - cast->first_of_node[node_id], node_id,
                       bl_recording_node(replay->recording, node_id), replay->writer, load, replay->names,
                       .is_traced_to_end = vm && !vm->has_pauses});
}

bool bl_replay_node(const BlReplay *replay, uint32_t node_id, GError **error) {
  BlNode *node = bl_recording_node(replay->recording, node_id);
  const GArray *sources = g_array_index(replay->cast->map->nodes, BlNodeSources, node_id).sources;
  size_t size = replay->lookahead_events + replay->lookahead_events / STEPS_PER_LOOKAHEAD + 1;
  g_autofree BlEvent *events = g_new(BlEvent, size);
  BlEventWindow window = {events, size, 0};
  g_autoptr(BlIdentityTracker) identities = bl_identity_tracker_new(replay->cast, node_id);
  g_autoptr(BlMessageTracker) messages = bl_message_tracker_new(
      (BlMessageContext){replay->cast, node_id, node, identities, &window, replay->writer, replay->cluster});
  g_autoptr(BlLoadTracker) load = bl_load_tracker_new(replay->writer, node_id, node);
  g_autoptr(BlStateTracker) states = new_state_tracker(replay, node_id, load);
  g_autoptr(GHashTable) known_charts = g_hash_table_new(NULL, NULL);
  BlStackContext context = {replay->cast, replay->census, replay->definitions,  node_id,
                            node,         replay->writer, replay->segment_moves};
  g_autoptr(BlStackTracker) stacks = node->contents & BL_HAS_CALLS ? bl_stack_tracker_new(context) : NULL;
  Trackers trackers = {.replay = replay,
                       .node_id = node_id,
                       .node = node,
                       .window = &window,
                       .identities = identities,
                       .messages = messages,
                       .states = states,
                       .load = load,
                       .stacks = stacks,
                       .charts = {replay->cast->charts, known_charts, node_id, replay->writer},
                       .rows = {replay->writer, replay->cast->members, node, node_id},
                       .wake_ups = bl_own_wake_ups_begin(replay->cast->members, &window)};
  bool is_done = play(&trackers, sources, error);
  bl_own_wake_ups_end(&trackers.wake_ups);
  g_clear_pointer(&trackers.seen_again, g_hash_table_unref);
  return is_done;
}
