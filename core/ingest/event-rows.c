#include "core/ingest/event-rows.h"

static void write_heap(BlEventRows *rows, const BlEvent *event, uint32_t words) {
  BlMember *member = &rows->members[event->subject];
  rows->heap_words += (uint64_t)words - member->heap_words;
  member->heap_words = words;
  rows->node->contents |= BL_HAS_HEAP_SIZES;
  bl_track_writer_append(rows->writer, bl_node_track(BL_STREAM_HEAPS, rows->node_id),
                         (BlSpan){event->time_ns, event->time_ns},
                         (const uint64_t[BL_HEAPS_COLUMNS]){event->subject, words, rows->heap_words});
}

static void write_message(const BlEventRows *rows, BlTrack track, const BlEvent *event) {
  bool is_receive = event->kind == BL_EVENT_RECEIVE;
  const uint64_t values[BL_MESSAGES_COLUMNS] = {
      [BL_MESSAGES_IS_RECEIVE] = is_receive,
      [BL_MESSAGES_SIZE] = event->size,
      [BL_MESSAGES_LABEL] = event->text,
      [BL_MESSAGES_PEER] = event->peer,
      [BL_MESSAGES_ROLE] = event->role | (event->is_cut ? BL_ROLE_FLAG_CUT : 0) |
                           (event->is_shared ? BL_ROLE_FLAG_SHARED : 0) |
                           (event->is_unread ? BL_ROLE_FLAG_UNREAD : 0),
      [BL_MESSAGES_SCHEDULERS] = is_receive ? event->schedulers : 0,
      [BL_MESSAGES_DELAY] = is_receive ? (uint64_t)(event->delay_ns + 1) : 0};
  bl_track_writer_append(rows->writer, track, (BlSpan){event->time_ns, event->time_ns}, values);
}

void bl_event_rows_track(BlEventRows *rows, const BlEvent *event) {
  BlTrack messages = {BL_STREAM_MESSAGES, event->subject, rows->node_id};
  if (event->kind >= BL_EVENT_SEND) {
    write_message(rows, messages, event);
  } else if (event->kind == BL_EVENT_EXIT) {
    if (bl_event_is_timed(event) && rows->members[event->subject].heap_words)
      write_heap(rows, event, 0);
    bl_track_writer_release(rows->writer, messages);
  } else if ((event->kind == BL_EVENT_GC_START || event->kind == BL_EVENT_GC_END) && event->size &&
             bl_event_is_timed(event)) {
    write_heap(rows, event, event->size - 1);
  }
}
