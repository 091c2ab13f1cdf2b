/* Follows what the recorder has paused for its budget. */
#include "core/features/budget/streams.h"
#include "core/ingest/tracker.h"

typedef struct {
  const BlTrackerContext *context;
  bool has_paused;
  int64_t since_ns;
  uint64_t values[BL_PAUSES_COLUMNS];
} Pauses;

static gpointer begin(const BlTrackerContext *context) {
  return g_memdup2(&(Pauses){.context = context}, sizeof(Pauses));
}

static void write_open(gpointer state, BlTrackWriter *writer, int64_t now_ns) {
  const Pauses *pauses = state;
  if (pauses->has_paused && now_ns > pauses->since_ns)
    bl_track_writer_append(writer, bl_node_track(&bl_pauses_stream, pauses->context->node_id),
                           (BlSpan){pauses->since_ns, now_ns}, pauses->values);
}

static void track(gpointer state, const BlEvent *events, size_t count) {
  Pauses *pauses = state;
  for (const BlEvent *event = events; event < events + count; event++) {
    if (!bl_event_is(event, BL_PAUSE_KINDS) || !event->pause.is_for_budget)
      continue;
    bool is_of_events = bl_event_is(event, BL_KIND(PAUSE) | BL_KIND(RESUME));
    pauses->has_paused = true;
    write_open(pauses, pauses->context->writer, event->time_ns);
    pauses->since_ns = MAX(pauses->since_ns, event->time_ns);
    pauses->values[is_of_events ? BL_PAUSED_EVENTS : BL_PAUSED_SPANS] =
        bl_event_is(event, BL_KIND(PAUSE) | BL_KIND(SPANS_PAUSE));
  }
}

static void finish(gpointer state) {
  const BlTrackerContext *context = ((Pauses *)state)->context;
  write_open(state, context->writer, context->node->duration_ns);
}

const BlTracker bl_pause_tracker = {begin, g_free, .track = track, .write_open = write_open,
                                    .finish = finish};
