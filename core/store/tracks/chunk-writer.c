#include "core/store/tracks/chunk-writer.h"

#include <zstd.h>

/* A frame unpacks a whole pack for each small track that it shows, so packs stay small. */
enum { SHARED_PACK_BYTES = 8 * 1024, SMALL_CHUNK_BYTES = 2 * 1024, ZSTD_LEVEL = -1 };
enum { BYTES_WRITTEN_BACK = 8 << 20 };

struct BlChunkWriter {
  BlDatabase *database;
  ZSTD_CCtx *compressor;
  GByteArray *shared;
  int64_t shared_pack; /* the id that `shared` will get */
  int64_t packs;
  int64_t chunks;
  size_t new_bytes; /* since the last write-back */
  uint8_t encoded[BL_CHUNK_MAX_BYTES];
  uint8_t compressed[ZSTD_COMPRESSBOUND(BL_PACK_MAX_BYTES)];
};

BlChunkWriter *bl_chunk_writer_new(BlDatabase *database) {
  BlChunkWriter *writer = g_new0(BlChunkWriter, 1);
  writer->database = database;
  /* A log can be added to a workspace that has packs. Its tracks are new, so chunks may count from 1. */
  sqlite3_stmt *last = bl_database_prepare(database, "SELECT max(id) FROM packs", NULL, 0);
  writer->packs = bl_database_step(database, last) ? bl_column_bounded(database, last, 0, BL_TIME_MAX) : 0;
  writer->shared = g_byte_array_new();
  writer->compressor = ZSTD_createCCtx();
  ZSTD_CCtx_setParameter(writer->compressor, ZSTD_c_compressionLevel, ZSTD_LEVEL);
  ZSTD_CCtx_setParameter(writer->compressor, ZSTD_c_checksumFlag, 1);
  return writer;
}

void bl_chunk_writer_free(BlChunkWriter *writer) {
  ZSTD_freeCCtx(writer->compressor);
  g_byte_array_unref(writer->shared);
  g_free(writer);
}

static void insert_with_blob(BlDatabase *database, sqlite3_stmt *insert, const uint8_t *bytes, size_t size) {
  if (insert)
    sqlite3_bind_blob(insert, sqlite3_bind_parameter_count(insert), bytes, (int)size, SQLITE_STATIC);
  bl_database_step(database, insert);
}

static void write_pack(BlChunkWriter *writer, int64_t id, const uint8_t *bytes, size_t size) {
  size_t packed =
      ZSTD_compress2(writer->compressor, writer->compressed, sizeof writer->compressed, bytes, size);
  if (ZSTD_isError(packed))
    bl_database_fail(writer->database, ZSTD_getErrorName(packed));
  insert_with_blob(writer->database, BL_QUERY(writer->database, "INSERT INTO packs VALUES (?, ?)", id),
                   writer->compressed, packed);
  if ((writer->new_bytes += packed) >= BYTES_WRITTEN_BACK) {
    bl_database_write_back(writer->database);
    writer->new_bytes = 0;
  }
}

int64_t bl_chunk_writer_flush(BlChunkWriter *writer) {
  if (writer->shared->len > 0)
    write_pack(writer, writer->shared_pack, writer->shared->data, writer->shared->len);
  g_byte_array_set_size(writer->shared, 0);
  return writer->packs;
}

bool bl_chunk_writer_holds(const BlChunkWriter *writer, int64_t pack) {
  return writer->shared->len > 0 && writer->shared_pack == pack;
}

static void place(BlChunkWriter *writer, BlChunk *chunk) {
  if (chunk->size > SMALL_CHUNK_BYTES) {
    chunk->pack = ++writer->packs;
    chunk->start = 0;
    write_pack(writer, chunk->pack, writer->encoded, (size_t)chunk->size);
    return;
  }
  if (writer->shared->len == 0)
    writer->shared_pack = ++writer->packs;
  chunk->pack = writer->shared_pack;
  chunk->start = writer->shared->len;
  g_byte_array_append(writer->shared, writer->encoded, (guint)chunk->size);
  if (writer->shared->len >= SHARED_PACK_BYTES)
    bl_chunk_writer_flush(writer);
}

void bl_chunk_writer_add(BlChunkWriter *writer, BlChunk chunk, const BlRows *rows) {
  chunk.span = (BlSpan){rows->times[0], rows->times[rows->count]};
  chunk.size = (int64_t)bl_chunk_encode(&chunk, rows, writer->encoded);
  place(writer, &chunk);
  writer->chunks++;
  uint8_t totals[BL_TOTALS_MAX_BYTES];
  sqlite3_stmt *insert = BL_QUERY(
      writer->database, "INSERT INTO chunks VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
      chunk.track.stream->id, chunk.track.owner, chunk.level, chunk.span.to_ns, writer->chunks,
      bl_span_length(chunk.span), chunk.track.node, chunk.resolution_ns, chunk.pack, chunk.start, chunk.size);
  insert_with_blob(writer->database, insert, totals, bl_totals_encode(&chunk.totals, totals));
}
