#include "core/import/spool/open-blocks.h"

#include "core/import/spool/format.h"

/* A block is open only while a thread writes to it. */
enum { MOST_OPEN_BLOCKS = 4096 };

static void free_block(gpointer block) {
  g_clear_pointer(&((BlOpenBlock *)block)->bytes, g_byte_array_unref);
  g_free(block);
}

GHashTable *bl_open_blocks_new(void) {
  return g_hash_table_new_full(NULL, NULL, NULL, free_block);
}

bool bl_open_blocks_add(GHashTable *blocks, BlTerm piece, BlOpenBlock *whole) {
  *whole = (BlOpenBlock){0};
  if (piece.size < BL_PIECE_HEADER_BYTES)
    return false;
  gpointer number = GUINT_TO_POINTER(bl_read_u32(piece.bytes));
  guint size = (guint)piece.size - BL_PIECE_HEADER_BYTES;
  BlOpenBlock *block = g_hash_table_lookup(blocks, number);
  if (!block && g_hash_table_size(blocks) < MOST_OPEN_BLOCKS)
    g_hash_table_insert(blocks, number,
                        block = g_memdup2(&(BlOpenBlock){g_byte_array_new(), 0}, sizeof *block));
  if (!block || block->bytes->len + size > BL_BLOCK_BYTES)
    return false;
  g_byte_array_append(block->bytes, piece.bytes + BL_PIECE_HEADER_BYTES, size);
  if (piece.bytes[BL_PIECE_HEADER_BYTES - 1]) {
    *whole = (BlOpenBlock){g_steal_pointer(&block->bytes), block->events_taken};
    g_hash_table_remove(blocks, number);
  }
  return true;
}
