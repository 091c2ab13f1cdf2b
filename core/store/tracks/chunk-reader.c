#include "core/store/tracks/chunk-reader.h"

#include "core/store/tracks/chunk-writer.h"

#include <zstd.h>

/* Neighbouring owners share packs, so a walk over many of them unpacks each about once. */
enum { CACHED_PACKS = 64, MAX_LEVEL = 32 };

#define SELECT_CHUNKS                                                                                        \
  "SELECT owner, node, level, end_ns, length_ns, resolution_ns, pack, start, size, totals FROM chunks "      \
  "WHERE pack <= ? AND stream = ? "

typedef struct {
  int64_t id;
  bool is_in_base;
  uint8_t *bytes;
  size_t size;
} Pack;

struct BlChunkReader {
  BlDatabase *database;
  BlChunkBase base; /* with a connection of its own */
  ZSTD_DCtx *decompressor;
  BlRows *rows;
  Pack packs[CACHED_PACKS];
};

BlChunkReader *bl_chunk_reader_new(BlDatabase *database, BlChunkBase base) {
  BlChunkReader *reader = g_new0(BlChunkReader, 1);
  reader->database = database;
  reader->base = (BlChunkBase){base.database ? bl_database_share(base.database) : NULL, base.last_pack};
  reader->decompressor = ZSTD_createDCtx();
  reader->rows = g_new(BlRows, 1);
  return reader;
}

void bl_chunk_reader_free(BlChunkReader *reader) {
  for (size_t i = 0; i < CACHED_PACKS; i++)
    g_free(reader->packs[i].bytes);
  g_clear_pointer(&reader->base.database, bl_database_free);
  ZSTD_freeDCtx(reader->decompressor);
  g_free(reader->rows);
  g_free(reader);
}

static bool step(BlChunkReader *reader, bool is_in_base, sqlite3_stmt *statement) {
  if (!is_in_base)
    return bl_database_step(reader->database, statement);
  BlDatabase *base = reader->base.database;
  bool has_row = !reader->database->error && bl_database_step(base, statement);
  if (base->error && !reader->database->error)
    reader->database->error = g_error_copy(base->error);
  return has_row;
}

static const Pack *find_pack(BlChunkReader *reader, int64_t id, bool is_in_base) {
  Pack *pack = &reader->packs[id % CACHED_PACKS];
  if (pack->bytes && pack->id == id && pack->is_in_base == is_in_base)
    return pack;
  g_clear_pointer(&pack->bytes, g_free);
  sqlite3_stmt *select = BL_QUERY(is_in_base ? reader->base.database : reader->database,
                                  "SELECT data FROM packs WHERE id = ?", id);
  if (!step(reader, is_in_base, select))
    return NULL;
  const void *packed = sqlite3_column_blob(select, 0);
  size_t packed_size = (size_t)sqlite3_column_bytes(select, 0);
  unsigned long long size = ZSTD_getFrameContentSize(packed, packed_size);
  if (size == 0 || size > BL_PACK_MAX_BYTES)
    return NULL;
  g_autofree uint8_t *bytes = g_malloc(size);
  if (ZSTD_decompressDCtx(reader->decompressor, bytes, size, packed, packed_size) != size)
    return NULL;
  *pack = (Pack){id, is_in_base, g_steal_pointer(&bytes), size};
  return pack;
}

bool bl_chunk_reader_read_into(BlChunkReader *reader, const BlChunk *chunk, BlRows *rows) {
  if (reader->database->error)
    return false;
  const Pack *pack = find_pack(reader, chunk->pack, chunk->is_in_base);
  if (pack && (size_t)(chunk->start + chunk->size) <= pack->size &&
      bl_chunk_decode(chunk, pack->bytes + chunk->start, rows))
    return true;
  bl_database_fail(reader->database, "a chunk of its events is missing or corrupt");
  return false;
}

BlRows *bl_chunk_reader_read(BlChunkReader *reader, const BlChunk *chunk) {
  return bl_chunk_reader_read_into(reader, chunk, reader->rows) ? reader->rows : NULL;
}

static bool read_entry(BlDatabase *database, sqlite3_stmt *row, const BlStream *stream, BlChunk *chunk) {
  chunk->track = (BlTrack){stream, (uint32_t)bl_column_bounded(database, row, 0, UINT32_MAX),
                           (uint32_t)bl_column_bounded(database, row, 1, UINT32_MAX)};
  if (stream->owner == BL_OWNED_BY_ACTOR && (chunk->track.owner == 0 || chunk->track.owner > INT32_MAX))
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
  return !database->error;
}

static bool has_row(BlChunkReader *reader, BlDirectoryWalk *walk, bool is_in_base) {
  if (walk->statement && !walk->has_row && !(walk->has_row = step(reader, is_in_base, walk->statement)))
    walk->statement = NULL;
  return walk->has_row;
}

/* Both walks go by owner, and an owner's chunks in the base come before those of the snapshot. */
bool bl_chunk_cursor_next(BlChunkCursor *cursor, BlChunk *chunk) {
  bool has_own = has_row(cursor->reader, &cursor->own, false);
  chunk->is_in_base = has_row(cursor->reader, &cursor->base, true) &&
                      (!has_own || sqlite3_column_int64(cursor->base.statement, 0) <=
                                       sqlite3_column_int64(cursor->own.statement, 0));
  if (!has_own && !chunk->is_in_base)
    return false;
  BlDirectoryWalk *walk = chunk->is_in_base ? &cursor->base : &cursor->own;
  walk->has_row = false;
  return read_entry(cursor->reader->database, walk->statement, cursor->stream, chunk) &&
         chunk->span.from_ns < cursor->until_ns;
}

/* The statement's first parameter is the last pack to be read, and its second the stream. */
static BlChunkCursor open_cursor(BlChunkReader *reader, const char *sql, BlTrack track, int64_t *arguments,
                                 size_t count) {
  BlChunkCursor cursor = {reader, track.stream, .until_ns = INT64_MAX};
  arguments[0] = INT64_MAX;
  arguments[1] = track.stream->id;
  cursor.own.statement = bl_database_prepare(reader->database, sql, arguments, count);
  arguments[0] = reader->base.last_pack;
  if (reader->base.database)
    cursor.base.statement = bl_database_prepare(reader->base.database, sql, arguments, count);
  return cursor;
}

bool bl_chunk_reader_find_root(BlChunkReader *reader, BlTrack track, BlChunk *root) {
  BlChunkCursor cursor =
      open_cursor(reader, SELECT_CHUNKS "AND owner = ? ORDER BY level DESC, end_ns DESC LIMIT 1", track,
                  (int64_t[]){0, 0, track.owner}, 3);
  return bl_chunk_cursor_next(&cursor, root);
}

bool bl_chunk_reader_list_last(BlChunkReader *reader, BlTrack track, unsigned level, BlChunk *chunks,
                               unsigned count) {
  g_assert(!reader->base.database);
  BlChunkCursor cursor =
      open_cursor(reader, SELECT_CHUNKS "AND owner = ? AND level = ? ORDER BY end_ns DESC, sequence DESC",
                  track, (int64_t[]){0, 0, track.owner, level}, 4);
  while (count > 0 && bl_chunk_cursor_next(&cursor, &chunks[count - 1]))
    count--;
  return count == 0;
}

BlChunkCursor bl_chunk_reader_seek(BlChunkReader *reader, BlTrack track, unsigned level, BlSpan span) {
  BlChunkCursor cursor = open_cursor(
      reader, SELECT_CHUNKS "AND owner = ? AND level = ? AND end_ns >= ? ORDER BY end_ns, sequence", track,
      (int64_t[]){0, 0, track.owner, level, span.from_ns}, 5);
  cursor.until_ns = span.to_ns;
  return cursor;
}

BlChunkCursor bl_chunk_reader_scan(BlChunkReader *reader, const BlStream *stream) {
  return open_cursor(reader, SELECT_CHUNKS "AND level = 0", (BlTrack){.stream = stream}, (int64_t[]){0, 0},
                     2);
}

BlChunkCursor bl_chunk_reader_scan_some(BlChunkReader *reader, BlTrack first, uint32_t owners) {
  return open_cursor(reader,
                     SELECT_CHUNKS
                     "AND owner >= ? AND owner < ? AND +level = 0 ORDER BY owner, level, end_ns, sequence",
                     first, (int64_t[]){0, 0, first.owner, (int64_t)first.owner + owners}, 4);
}
