/* Finds chunks in the directory and decodes them, checking each. Times are on the node's clock. */
#pragma once

#include "core/store/chunk.h"
#include "core/store/database.h"

typedef struct BlChunkReader BlChunkReader;

BlChunkReader *bl_chunk_reader_new(BlDatabase *database);
void bl_chunk_reader_free(BlChunkReader *reader);

/* The rows are the reader's own, and last until its next read. NULL after an error. */
BlRows *bl_chunk_reader_read(BlChunkReader *reader, const BlChunk *chunk);

/* The last chunk of the track's top level. In a stream with summaries it covers the whole track. */
bool bl_chunk_reader_find_root(BlChunkReader *reader, BlTrack track, BlChunk *root);

/* A walk over the directory. A reader can have one of each kind under way. */
typedef struct {
  BlDatabase *database;
  sqlite3_stmt *statement;
  BlStream stream;
  int64_t until_ns;
} BlChunkCursor;

/* The chunks of one level that touch `span`, in time order. */
BlChunkCursor bl_chunk_reader_seek(BlChunkReader *reader, BlTrack track, unsigned level, BlSpan span);

/* Every owner's chunks of level 0. */
BlChunkCursor bl_chunk_reader_scan(BlChunkReader *reader, BlStream stream);

bool bl_chunk_cursor_next(BlChunkCursor *cursor, BlChunk *chunk);
