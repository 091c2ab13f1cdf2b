/* The bytes of a chunk: a row count, a time unit, the steps from each time to the next in that unit,
 * and then each column in turn: as one value, as bytes or as varints. Columns that are missing at the end are
 * 0. */
#pragma once

#include "core/base/varint.h"
#include "core/store/tracks/stream.h"

#define BL_CHUNK_MAX_BYTES ((2 + (BL_MAX_COLUMNS + 1) * (BL_CHUNK_ROWS + 2)) * BL_VARINT_MAX_BYTES)

/* A row of the directory. Times are on the node's clock. */
typedef struct {
  BlTrack track;
  unsigned level;
  bool is_in_base;       /* as BlChunkBase */
  BlSpan span;           /* from its first time to its last, both included */
  int64_t resolution_ns; /* a piece longer than this is of one value throughout */
  int64_t pack;
  int64_t start; /* in the pack */
  int64_t size;
  BlTotals totals;
} BlChunk;

/* Returns the size. `out` has room for BL_CHUNK_MAX_BYTES. */
size_t bl_chunk_encode(const BlChunk *chunk, const BlRows *rows, uint8_t *out);

/* False unless the bytes are exactly what the directory says they are. */
bool bl_chunk_decode(const BlChunk *chunk, const uint8_t *bytes, BlRows *rows);

#define BL_TOTALS_MAX_BYTES (BL_MAX_CHANNELS * BL_VARINT_MAX_BYTES + 1)
size_t bl_totals_encode(const BlTotals *totals, uint8_t *out);
bool bl_totals_decode(const uint8_t *bytes, size_t size, BlTotals *totals);
