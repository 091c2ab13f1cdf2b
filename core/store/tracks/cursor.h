/* Gives what bl_track_visit() does, a row at a time. Any number of cursors can be under way. */
#pragma once

#include "core/store/tracks/tracks.h"

typedef struct {
  BlReader *reader;
  BlSpan span;
  GArray *chunks;       /* of this track, and perhaps of its neighbours */
  int64_t listed_limit; /* Every later owner below this has its chunks in there. */
  guint next_chunk;
  BlRows *rows; /* of the chunk that is being read */
  uint32_t next_row;
  int64_t shift_ns;
  bool has_row;
  BlRow row;
} BlTrackCursor;

/* The cursor is all 0, or has been opened before. */
void bl_track_cursor_open(BlTrackCursor *cursor, BlReader *reader, BlTrack track, BlSpan span);
void bl_track_cursor_clear(BlTrackCursor *cursor);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(BlTrackCursor, bl_track_cursor_clear)

/* The row that it stands at, which lasts until it moves on; or NULL at the end. */
static inline const BlRow *bl_track_cursor_peek(const BlTrackCursor *cursor) {
  return cursor->has_row ? &cursor->row : NULL;
}

void bl_track_cursor_advance(BlTrackCursor *cursor);
