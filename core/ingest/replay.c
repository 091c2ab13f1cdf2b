#include "core/ingest/replay.h"

#include "core/ingest/message-tracker.h"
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
  GHashTable *stirred; /* actors, since the last gap; NULL for a node with no gaps */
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
  if (event->kind == BL_EVENT_GAP)
    bl_message_tracker_forget(trackers->messages);
  if (event->kind == BL_EVENT_GROUP_CALL)
    bl_cluster_tracker_group_call(trackers->replay->cluster, event);
  if (event->kind >= BL_EVENT_SPAWN)
    bl_identity_tracker_track(trackers->identities, event);
  if (event->kind >= BL_EVENT_SEND)
    bl_message_tracker_track(trackers->messages, event, trackers->produced);
  else if (event->peer)
    event->peer = actor_of_address[event->peer];
  trackers->produced++;
}

static void follow_gaps(Trackers *trackers, const BlEvent *event) {
  const BlMember *members = trackers->replay->cast->members;
  const uint32_t ids[] = {event->subject, event->peer};
  for (size_t i = 0; i < G_N_ELEMENTS(ids); i++)
    if (ids[i] && members[ids[i]].node == trackers->node_id)
      g_hash_table_add(trackers->stirred, GUINT_TO_POINTER(ids[i]));
  if (event->kind != BL_EVENT_GAP)
    return;
  GHashTableIter stirred;
  g_hash_table_iter_init(&stirred, trackers->stirred);
  for (gpointer id = NULL; g_hash_table_iter_next(&stirred, &id, NULL);) {
    bl_state_tracker_pause(trackers->states, GPOINTER_TO_UINT(id), event->time_ns);
    if (trackers->stacks)
      bl_stack_tracker_pause(trackers->stacks, GPOINTER_TO_UINT(id), event->time_ns);
  }
  g_hash_table_remove_all(trackers->stirred);
}

static void consume_until(Trackers *trackers, uint64_t sequence) {
  BlEventWindow *window = trackers->window;
  const BlEvent *event = &window->events[window->consumed % window->size];
  for (; window->consumed < sequence; window->consumed++) {
    if (G_UNLIKELY(trackers->stirred))
      follow_gaps(trackers, event);
    if (trackers->stacks && bl_event_is_trace(event))
      bl_stack_tracker_track(trackers->stacks, event);
    if (event->kind == BL_EVENT_SAMPLE)
      bl_profiles_store_sample(trackers->replay->recording, trackers->replay->writer, trackers->node_id,
                               event);
    else if (event->subject)
      bl_state_tracker_track(trackers->states, event);
    else if (bl_event_is_profile(event) && bl_event_is_timed(event))
      bl_load_tracker_set_awake(trackers->load, event->time_ns, event->scheduler,
                                event->kind == BL_EVENT_ACTIVE);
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
  g_autoptr(BlStateTracker) states = bl_state_tracker_new(replay->cast, node_id, node, replay->writer, load);
  g_autoptr(GHashTable) known_charts = g_hash_table_new(NULL, NULL);
  BlStackContext context = {replay->cast, replay->census, replay->definitions,  node_id,
                            node,         replay->writer, replay->segment_moves};
  g_autoptr(BlStackTracker) stacks = node->contents & BL_HAS_CALLS ? bl_stack_tracker_new(context) : NULL;
  const BlVm *vm = g_array_index(replay->cast->map->nodes, BlNodeSources, node_id).vm;
  g_autoptr(GHashTable) stirred = vm && vm->has_gaps ? g_hash_table_new(NULL, NULL) : NULL;
  Trackers trackers = {.replay = replay,
                       .stirred = stirred,
                       .node_id = node_id,
                       .node = node,
                       .window = &window,
                       .identities = identities,
                       .messages = messages,
                       .states = states,
                       .load = load,
                       .stacks = stacks,
                       .charts = {replay->cast->charts, known_charts, node_id, replay->writer}};
  wake_schedulers(replay, node_id, load);
  bl_cluster_tracker_begin(replay->cluster, node_id, BL_NOT_ON_AXIS);
  /* Records off the axis are counted at time 0, so they go first. */
  for (BlClock clock = 0; clock < BL_N_CLOCKS; clock++)
    if (clock != node->clock && !play_clock(&trackers, sources, clock, error))
      return false;
  bl_cluster_tracker_begin(replay->cluster, node_id, trackers.produced);
  if (!play_clock(&trackers, sources, node->clock, error))
    return false;
  consume_until(&trackers, trackers.produced);
  bl_message_tracker_finish(messages);
  bl_state_tracker_finish(states);
  bl_load_tracker_finish(load);
  if (stacks)
    bl_stack_tracker_finish(stacks);
  return true;
}
