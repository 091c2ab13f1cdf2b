/* Stores the counters of locks. */
#include "core/features/locks/streams.h"
#include "core/ingest/tracker.h"

static gpointer begin(const BlTrackerContext *context) {
  return context->node->contents & BL_HAS_LOCKS ? g_memdup2(context, sizeof *context) : NULL;
}

static void track(gpointer data, const BlEvent *events, size_t count) {
  const BlTrackerContext *context = data;
  for (const BlEvent *event = events; event < events + count; event++)
    if (event->kind == BL_EVENT_LOCK)
      bl_track_writer_append(context->writer, bl_node_track(&bl_locks_stream, context->node_id),
                             (BlSpan){event->time_ns, event->time_ns},
                             (const uint64_t[BL_LOCKS_COLUMNS]){event->text, event->lock.name,
                                                                event->lock.figure,
                                                                (uint64_t)event->lock.value});
}

const BlTracker bl_lock_tracker = {begin, g_free, .track = track};
