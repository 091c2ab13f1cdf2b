#include "core/store/tracks/cursor.h"

#include "core/store/reader-private.h"

void bl_track_cursor_open(BlTrackCursor *cursor, BlReader *reader, BlTrack track, BlSpan span) {
  if (!cursor->chunks) {
    cursor->chunks = g_array_new(FALSE, FALSE, sizeof(BlChunk));
    cursor->rows = g_new(BlRows, 1);
  }
  g_array_set_size(cursor->chunks, 0);
  *cursor = (BlTrackCursor){reader,
                            span,
                            cursor->chunks,
                            .rows = cursor->rows,
                            .shift_ns = bl_track_get_shift(reader, track),
                            .row.track = track};
  cursor->rows->count = 0;
  g_assert(cursor->chunks);
  BlChunkCursor directory =
      bl_chunk_reader_seek(reader->chunks, track, 0, bl_span_shift(span, -cursor->shift_ns));
  for (BlChunk chunk; bl_chunk_cursor_next(&directory, &chunk);)
    g_array_append_val(cursor->chunks, chunk);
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
  if (cursor->next_chunk == cursor->chunks->len || !bl_reader_is_ok(cursor->reader))
    return false;
  const BlChunk *chunk = &g_array_index(cursor->chunks, BlChunk, cursor->next_chunk++);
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
