#include "core/store/chunk-reader.h"

#include "core/store/chunk-writer.h"

#include <zstd.h>

/* Neighbouring owners share packs, so a walk over many of them unpacks each about once. */
enum { CACHED_PACKS = 64, MAX_LEVEL = 32 };

#define SELECT_CHUNKS                                                                                        \
  "SELECT owner, node, level, end_ns, length_ns, resolution_ns, pack, start, size, totals FROM chunks "

typedef struct {
  int64_t id;
  uint8_t *bytes;
  size_t size;
} Pack;

struct BlChunkReader {
  BlDatabase *database;
  ZSTD_DCtx *decompressor;
  BlRows *rows;
  Pack packs[CACHED_PACKS];
};

BlChunkReader *bl_chunk_reader_new(BlDatabase *database) {
  BlChunkReader *reader = g_new0(BlChunkReader, 1);
  reader->database = database;
  reader->decompressor = ZSTD_createDCtx();
  reader->rows = g_new(BlRows, 1);
  return reader;
}

void bl_chunk_reader_free(BlChunkReader *reader) {
  for (size_t i = 0; i < CACHED_PACKS; i++)
    g_free(reader->packs[i].bytes);
  ZSTD_freeDCtx(reader->decompressor);
  g_free(reader->rows);
  g_free(reader);
}

static const Pack *find_pack(BlChunkReader *reader, int64_t id) {
  Pack *pack = &reader->packs[id % CACHED_PACKS];
  if (pack->bytes && pack->id == id)
    return pack;
  g_clear_pointer(&pack->bytes, g_free);
  sqlite3_stmt *select = BL_QUERY(reader->database, "SELECT data FROM packs WHERE id = ?", id);
  if (!bl_database_step(reader->database, select))
    return NULL;
  const void *packed = sqlite3_column_blob(select, 0);
  size_t packed_size = (size_t)sqlite3_column_bytes(select, 0);
  unsigned long long size = ZSTD_getFrameContentSize(packed, packed_size);
  if (size == 0 || size > BL_PACK_MAX_BYTES)
    return NULL;
  g_autofree uint8_t *bytes = g_malloc(size);
  if (ZSTD_decompressDCtx(reader->decompressor, bytes, size, packed, packed_size) != size)
    return NULL;
  *pack = (Pack){id, g_steal_pointer(&bytes), size};
  return pack;
}

BlRows *bl_chunk_reader_read(BlChunkReader *reader, const BlChunk *chunk) {
  if (reader->database->error)
    return NULL;
  const Pack *pack = find_pack(reader, chunk->pack);
  if (pack && (size_t)(chunk->start + chunk->size) <= pack->size &&
      bl_chunk_decode(chunk, pack->bytes + chunk->start, reader->rows))
    return reader->rows;
  bl_database_fail(reader->database, "a chunk of its events is missing or corrupt");
  return NULL;
}

bool bl_chunk_cursor_next(BlChunkCursor *cursor, BlChunk *chunk) {
  BlDatabase *database = cursor->database;
  sqlite3_stmt *row = cursor->statement;
  if (!bl_database_step(database, row))
    return false;
  chunk->track = (BlTrack){cursor->stream, (uint32_t)bl_column_bounded(database, row, 0, UINT32_MAX),
                           (uint32_t)bl_column_bounded(database, row, 1, UINT32_MAX)};
  if (bl_stream_is_of_actors(cursor->stream) && (chunk->track.owner == 0 || chunk->track.owner > INT32_MAX))
    bl_database_fail(database, "a chunk belongs to no process");
  chunk->level = (unsigned)bl_column_bounded(database, row, 2, MAX_LEVEL);
  chunk->span.to_ns = bl_column_bounded(database, row, 3, BL_TIME_MAX);
  chunk->span.from_ns = chunk->span.to_ns - bl_column_bounded(database, row, 4, chunk->span.to_ns);
  chunk->resolution_ns = bl_column_bounded(database, row, 5, BL_TIME_MAX);
  chunk->pack = bl_column_bounded(database, row, 6, INT64_MAX);
  chunk->start = bl_column_bounded(database, row, 7, BL_PACK_MAX_BYTES);
  chunk->size = bl_column_bounded(database, row, 8, BL_PACK_MAX_BYTES);
  const uint8_t *totals = sqlite3_column_blob(row, 9);
  if (!bl_totals_decode(totals, (size_t)sqlite3_column_bytes(row, 9), &chunk->totals))
    bl_database_fail(database, "the totals of a chunk are corrupt");
  return !database->error && chunk->span.from_ns < cursor->until_ns;
}

bool bl_chunk_reader_find_root(BlChunkReader *reader, BlTrack track, BlChunk *root) {
  sqlite3_stmt *select =
      BL_QUERY(reader->database,
               SELECT_CHUNKS "WHERE stream = ? AND owner = ? ORDER BY level DESC, end_ns DESC LIMIT 1",
               track.stream, track.owner);
  BlChunkCursor cursor = {reader->database, select, track.stream, INT64_MAX};
  return bl_chunk_cursor_next(&cursor, root);
}

BlChunkCursor bl_chunk_reader_seek(BlChunkReader *reader, BlTrack track, unsigned level, BlSpan span) {
  sqlite3_stmt *select = BL_QUERY(
      reader->database,
      SELECT_CHUNKS "WHERE stream = ? AND owner = ? AND level = ? AND end_ns >= ? ORDER BY end_ns, sequence",
      track.stream, track.owner, level, span.from_ns);
  return (BlChunkCursor){reader->database, select, track.stream, span.to_ns};
}

BlChunkCursor bl_chunk_reader_scan(BlChunkReader *reader, BlStream stream) {
  sqlite3_stmt *select = BL_QUERY(reader->database, SELECT_CHUNKS "WHERE stream = ? AND level = 0", stream);
  return (BlChunkCursor){reader->database, select, stream, INT64_MAX};
}
