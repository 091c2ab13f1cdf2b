#include "core/store/tracks/cursor.h"

#include "core/store/reader-private.h"

/* A query for each of a million small tracks would take longer than reading them. */
enum { OWNERS_LISTED = 64 };

static const BlChunk *chunk_at(const BlTrackCursor *cursor, guint index) {
  return index < cursor->chunks->len ? &g_array_index(cursor->chunks, BlChunk, index) : NULL;
}

/* A cursor that goes from one owner to the next lists the chunks of those that follow too. */
static void list_chunks(BlTrackCursor *cursor, BlReader *reader, BlTrack track, BlSpan span) {
  BlTrack last = cursor->row.track;
  bool goes_on = cursor->reader == reader && last.stream == track.stream && last.owner < track.owner;
  if (goes_on && track.owner < cursor->listed_limit)
    return;
  bool lists_more = goes_on && track.owner - last.owner < OWNERS_LISTED / 8;
  BlChunkCursor directory = lists_more ? bl_chunk_reader_scan_some(reader->chunks, track, OWNERS_LISTED)
                                       : bl_chunk_reader_seek(reader->chunks, track, 0, span);
  g_array_set_size(cursor->chunks, 0);
  for (BlChunk chunk; bl_chunk_cursor_next(&directory, &chunk);)
    g_array_append_val(cursor->chunks, chunk);
  cursor->listed_limit = lists_more ? (int64_t)track.owner + OWNERS_LISTED : 0;
  cursor->next_chunk = 0;
}

void bl_track_cursor_open(BlTrackCursor *cursor, BlReader *reader, BlTrack track, BlSpan span) {
  if (!cursor->chunks) {
    cursor->chunks = g_array_new(FALSE, FALSE, sizeof(BlChunk));
    cursor->rows = g_new(BlRows, 1);
  }
  g_assert(cursor->chunks);
  cursor->shift_ns = bl_track_get_shift(reader, track);
  BlSpan own = bl_span_shift(span, -cursor->shift_ns);
  list_chunks(cursor, reader, track, own);
  for (const BlChunk *chunk; (chunk = chunk_at(cursor, cursor->next_chunk)) &&
                             (chunk->track.owner < track.owner ||
                              (chunk->track.owner == track.owner && chunk->span.to_ns < own.from_ns));)
    cursor->next_chunk++;
  cursor->reader = reader;
  cursor->span = span;
  cursor->row = (BlRow){.track = track};
  cursor->next_row = cursor->rows->count = 0;
  do
    bl_track_cursor_advance(cursor);
  while (cursor->has_row && bl_span_is_before(cursor->row.span, span.from_ns));
}

void bl_track_cursor_clear(BlTrackCursor *cursor) {
  g_clear_pointer(&cursor->chunks, g_array_unref);
  g_clear_pointer(&cursor->rows, g_free);
}

static bool read_next_chunk(BlTrackCursor *cursor) {
  cursor->next_row = cursor->rows->count = 0;
  const BlChunk *chunk = chunk_at(cursor, cursor->next_chunk);
  if (!chunk || chunk->track.owner != cursor->row.track.owner || !bl_reader_is_ok(cursor->reader))
    return false;
  cursor->next_chunk++;
  if (!bl_chunk_reader_read_into(cursor->reader->chunks, chunk, cursor->rows))
    cursor->rows->count = 0;
  return cursor->rows->count > 0;
}

void bl_track_cursor_advance(BlTrackCursor *cursor) {
  const BlRows *rows = cursor->rows;
  if (!(cursor->has_row = cursor->next_row < rows->count || read_next_chunk(cursor)))
    return;
  BlRow *row = &cursor->row;
  const BlStream *stream = row->track.stream;
  uint32_t i = cursor->next_row++;
  row->span = bl_span_shift(
      (BlSpan){rows->times[i + (stream->shape != BL_ROWS_INTERVALS)], rows->times[i + 1]}, cursor->shift_ns);
  for (unsigned column = 0, columns = stream->columns; column < columns; column++)
    row->values[column] = rows->columns[column][i];
  if (stream->place)
    stream->place(cursor->reader, row);
  cursor->has_row = row->span.from_ns < cursor->span.to_ns;
}
