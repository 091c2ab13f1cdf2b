/* The blocks that a node's threads write events into. A thread owns a block until it is full, and one reader
 * empties them all the time: the agent, or Beamline itself where the two share the memory. Nobody waits. */
#pragma once

#include "core/import/spool/format.h"

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { BL_BLOCK_FREE, BL_BLOCK_OWNED, BL_BLOCK_SEALED };

/* Why the tracer stopped. The first reason stays. */
typedef enum { BL_STOP_NONE, BL_STOP_ASKED, BL_STOP_MEMORY, BL_STOP_SIZE, BL_STOP_RATE, BL_N_STOPS } BlStop;

typedef struct {
  _Alignas(64) _Atomic uint32_t state;
  _Atomic uint32_t used;
  uint32_t drained;
  uint8_t bytes[BL_BLOCK_BYTES - 64];
} BlPoolBlock;

typedef struct {
  _Atomic uint32_t stop; /* BlStop */
  _Alignas(64) _Atomic uint64_t events;
  _Atomic uint64_t dropped_events; /* that no block could hold */
  _Atomic uint32_t blocks_touched;
  BlPoolBlock blocks[];
} BlPool;

static inline uint32_t bl_pool_count_blocks(uint64_t bytes) {
  return (uint32_t)((bytes - sizeof(BlPool)) / sizeof(BlPoolBlock));
}

/* `header` has BL_PIECE_HEADER_BYTES. Returns whether to go on. */
typedef bool (*BlPieceFunc)(const uint8_t *header, const uint8_t *bytes, size_t size, void *data);

/* Hands on what has been written since the last call, and frees the blocks that are full. */
static inline void bl_pool_drain(BlPool *pool, uint32_t blocks, BlPieceFunc take, void *data) {
  bool goes_on = true;
  for (uint32_t i = 0; goes_on && i < blocks && i < atomic_load(&pool->blocks_touched); i++) {
    BlPoolBlock *block = &pool->blocks[i];
    bool is_sealed = atomic_load(&block->state) == BL_BLOCK_SEALED;
    uint32_t used = atomic_load(&block->used);
    uint32_t drained = block->drained;
    if (used > sizeof block->bytes || drained > used || (used == drained && !is_sealed))
      continue;
    const uint8_t header[] = {(uint8_t)(i >> 24), (uint8_t)(i >> 16), (uint8_t)(i >> 8), (uint8_t)i,
                              is_sealed};
    goes_on = take(header, block->bytes + drained, used - drained, data);
    block->drained = is_sealed ? 0 : used;
    if (is_sealed) {
      atomic_store(&block->used, 0);
      atomic_store(&block->state, BL_BLOCK_FREE);
    }
  }
}
