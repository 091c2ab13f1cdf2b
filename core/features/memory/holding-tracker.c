/* Stores what processes and tables hold. */
#include "core/features/memory/streams.h"
#include "core/ingest/tracker.h"

enum { WORD_BYTES = 8 };

static gpointer begin(const BlTrackerContext *context) {
  return context->node->facts.recorder ? g_memdup2(context, sizeof *context) : NULL;
}

static void append(const BlTrackerContext *context, const BlStream *stream, int64_t time_ns,
                   const uint64_t *values) {
  bl_track_writer_append(context->writer, bl_node_track(stream, context->node_id), (BlSpan){time_ns, time_ns},
                         values);
}

static void write_holding(const BlTrackerContext *context, const BlEvent *event) {
  BlMemoryPayload held = event->memory;
  uint64_t binaries =
      held.binary_words_and_one ? (held.binary_words_and_one - UINT64_C(1)) * WORD_BYTES + 1 : 0;
  append(context, &bl_holdings_stream, event->time_ns,
         (const uint64_t[BL_HOLDINGS_COLUMNS]){event->subject, (uint64_t)held.words * WORD_BYTES,
                                               (uint64_t)held.used_words * WORD_BYTES, binaries, held.mailbox,
                                               held.weight});
}

static void track(gpointer context, const BlEvent *events, size_t count) {
  for (const BlEvent *event = events; event < events + count; event++) {
    if (event->kind == BL_EVENT_MEMORY && event->subject)
      write_holding(context, event);
    else if (event->kind == BL_EVENT_TABLE)
      append(context, &bl_tables_stream, event->time_ns,
             (const uint64_t[BL_TABLES_COLUMNS]){event->text, event->table.number, event->subject,
                                                 (uint64_t)event->table.bytes,
                                                 (uint64_t)event->table.objects});
  }
}

const BlTracker bl_holding_tracker = {begin, g_free, .track = track};
