#include "core/ingest/node-tracking.h"

#include "core/ingest/clocks/drift.h"

/* So many events fit in the processor's cache while one tracker after the other goes through them. */
enum { EVENTS_IN_A_STEP = 2048, MOST_TRACKERS = 32 };

typedef struct {
  const BlTracker *tracker;
  gpointer state;
} Running;

struct BlNodeTracking {
  BlTrackerContext context;
  BlEventWindow window;
  size_t lookahead;
  uint64_t produced;
  int64_t time_ns;
  BlRemotePairs *pairs;
  uint64_t first_paired; /* the event that `pairs` numbers 0 */
  BlEventKinds early_kinds;
  bool has_finished;
  guint count;
  Running running[MOST_TRACKERS];
};

BlNodeTracking *bl_node_tracking_new(BlTrackerContext context, const BlTracker *const *trackers) {
  BlNodeTracking *tracking = g_new(BlNodeTracking, 1);
  size_t lookahead = context.ingest->budget.lookahead_events;
  size_t size = lookahead + MIN(EVENTS_IN_A_STEP, lookahead / 8 + 1);
  *tracking = (BlNodeTracking){context, {g_new(BlEvent, size), size, 0}, .lookahead = lookahead};
  tracking->context.identities = bl_identity_tracker_new(context.actor_table, context.node_id);
  tracking->context.window = &tracking->window;
  for (; *trackers; trackers++) {
    g_assert(tracking->count < MOST_TRACKERS);
    Running running = {*trackers, (*trackers)->begin(&tracking->context)};
    if (running.state) {
      tracking->running[tracking->count++] = running;
      tracking->early_kinds |= running.tracker->early_kinds;
    }
  }
  bl_node_tracking_update(tracking);
  return tracking;
}

static void free_events(BlNodeTracking *tracking) {
  g_clear_pointer(&tracking->window.events, g_free);
  g_clear_pointer(&tracking->context.identities, bl_identity_tracker_free);
}

void bl_node_tracking_free(BlNodeTracking *tracking) {
  for (guint i = 0; i < tracking->count; i++)
    tracking->running[i].tracker->free(tracking->running[i].state);
  free_events(tracking);
  g_free(tracking);
}

void bl_node_tracking_update(BlNodeTracking *tracking) {
  g_assert(!tracking->has_finished);
  bl_identity_tracker_update(tracking->context.identities);
  for (guint i = 0; i < tracking->count; i++)
    if (tracking->running[i].tracker->update)
      tracking->running[i].tracker->update(tracking->running[i].state);
}

void bl_node_tracking_set_pairs(BlNodeTracking *tracking, BlRemotePairs *pairs) {
  tracking->pairs = pairs;
  tracking->first_paired = tracking->produced;
}

/* Moves the event onto the node's axis, and from addresses to actors. */
static void see_early(BlNodeTracking *tracking, BlEvent *event) {
  const BlTrackerContext *context = &tracking->context;
  const uint32_t *actor_of_address = context->actor_table->actor_of_address;
  if (event->clock == context->node->clock && bl_event_is_timed(event)) {
    event->time_ns = bl_drift_correct(context->node, event->time_ns - context->node->origin_ns);
  } else {
    event->time_ns = 0;
    event->clock = BL_CLOCK_NONE;
  }
  event->subject = actor_of_address[event->subject];
  if (bl_event_is(event, BL_IDENTITY_KINDS))
    bl_identity_tracker_track(context->identities, event);
  BlEarlyEvent early = {event, tracking->produced++, event->peer, NULL};
  event->peer = actor_of_address[event->peer];
  if (!bl_event_is(event, tracking->early_kinds))
    return;
  BlRemoteEnd remote;
  if (tracking->pairs && bl_event_is(event, BL_MESSAGE_KINDS) &&
      bl_remote_pairs_take(tracking->pairs, context->node_id, early.sequence - tracking->first_paired,
                           &remote))
    early.remote = &remote;
  for (const Running *one = tracking->running; one < tracking->running + tracking->count; one++)
    if (bl_event_is(event, one->tracker->early_kinds))
      one->tracker->see_early(one->state, &early);
}

static void track_until(BlNodeTracking *tracking, uint64_t sequence) {
  BlEventWindow *window = &tracking->window;
  while (window->consumed < sequence) {
    size_t at = window->consumed % window->size;
    size_t count = MIN(MIN(sequence - window->consumed, window->size - at), EVENTS_IN_A_STEP);
    for (const Running *one = tracking->running; one < tracking->running + tracking->count; one++)
      if (one->tracker->track)
        one->tracker->track(one->state, window->events + at, count);
    window->consumed += count;
    tracking->time_ns = window->events[at + count - 1].time_ns;
  }
}

bool bl_node_tracking_step(BlNodeTracking *tracking, BlMerge *merge, size_t *count, GError **error) {
  g_assert(!tracking->has_finished);
  BlEventWindow *window = &tracking->window;
  size_t at = tracking->produced % window->size;
  if (!bl_merge_read(merge, window->events + at, MIN(window->size - at, window->size - tracking->lookahead),
                     count, error))
    return false;
  for (size_t i = 0; i < *count; i++)
    see_early(tracking, &window->events[at + i]);
  track_until(tracking, tracking->produced - MIN(tracking->produced, tracking->lookahead));
  return true;
}

void bl_node_tracking_drain(BlNodeTracking *tracking) {
  track_until(tracking, tracking->produced);
}

int64_t bl_node_tracking_get_time(const BlNodeTracking *tracking) {
  return tracking->time_ns;
}

void bl_node_tracking_write_open(BlNodeTracking *tracking, BlTrackWriter *writer, int64_t now_ns) {
  for (guint i = 0; !tracking->has_finished && i < tracking->count; i++)
    if (tracking->running[i].tracker->write_open)
      tracking->running[i].tracker->write_open(tracking->running[i].state, writer, now_ns);
}

void bl_node_tracking_finish(BlNodeTracking *tracking) {
  g_assert(!tracking->has_finished);
  bl_node_tracking_drain(tracking);
  tracking->has_finished = true;
  guint kept = 0;
  for (guint i = 0; i < tracking->count; i++) {
    Running one = tracking->running[i];
    if (one.tracker->finish)
      one.tracker->finish(one.state);
    if (one.tracker->write_tables)
      tracking->running[kept++] = one;
    else
      one.tracker->free(one.state);
  }
  tracking->count = kept;
  free_events(tracking);
}

void bl_node_tracking_write_tables(BlNodeTracking *tracking, BlDatabase *database) {
  for (guint i = 0; i < tracking->count; i++)
    if (tracking->running[i].tracker->write_tables)
      tracking->running[i].tracker->write_tables(tracking->running[i].state, database);
}
