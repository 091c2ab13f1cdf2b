/* Finds chunks in the directory and decodes them, checking each. Times are on the node's clock. */
#pragma once

#include "core/store/database.h"
#include "core/store/tracks/chunk.h"

/* For a snapshot of a workspace that is still growing. Its own database has only the last rows of each track,
 * and the rest are the chunks that the growing one had when the snapshot was taken. */
typedef struct {
  BlDatabase *database; /* NULL for a whole workspace */
  int64_t last_pack;
} BlChunkBase;

typedef struct BlChunkReader BlChunkReader;

/* Errors stick to `database`, those of the base too. */
BlChunkReader *bl_chunk_reader_new(BlDatabase *database, BlChunkBase base);
void bl_chunk_reader_free(BlChunkReader *reader);

/* The rows are the reader's own, and last until its next read. NULL after an error. */
BlRows *bl_chunk_reader_read(BlChunkReader *reader, const BlChunk *chunk);
bool bl_chunk_reader_read_into(BlChunkReader *reader, const BlChunk *chunk, BlRows *rows);

/* The last chunk of the track's top level. In a whole workspace and a stream with summaries, it covers the
 * whole track. */
bool bl_chunk_reader_find_root(BlChunkReader *reader, BlTrack track, BlChunk *root);

/* Lists the last `count` chunks of a level, in time order. The reader has no base. */
bool bl_chunk_reader_list_last(BlChunkReader *reader, BlTrack track, unsigned level, BlChunk *chunks,
                               unsigned count);

typedef struct {
  sqlite3_stmt *statement; /* NULL at its end */
  bool has_row;
} BlDirectoryWalk;

/* A walk over the directory. A reader can have one of each kind under way. */
typedef struct {
  BlChunkReader *reader;
  const BlStream *stream;
  int64_t until_ns;
  BlDirectoryWalk own, base;
} BlChunkCursor;

/* The chunks of one level that touch `span`, in time order. */
BlChunkCursor bl_chunk_reader_seek(BlChunkReader *reader, BlTrack track, unsigned level, BlSpan span);

/* Every owner's chunks of level 0. */
BlChunkCursor bl_chunk_reader_scan(BlChunkReader *reader, const BlStream *stream);

/* Likewise for so many owners, from the track's on. */
BlChunkCursor bl_chunk_reader_scan_some(BlChunkReader *reader, BlTrack first, uint32_t owners);

bool bl_chunk_cursor_next(BlChunkCursor *cursor, BlChunk *chunk);
