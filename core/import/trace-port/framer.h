/* Cuts a trace-port file into blocks of records, and finds its way back after damage.
 *
 * A record is a 0, a 32-bit length and a payload; a drop notice is a 1 and a count. A length is trusted
 * when another header follows where it points. Otherwise the payload is checked as a term, and failing
 * that the framer searches byte by byte for a whole one. */
#pragma once

#include "core/base/input.h"

#define BL_RECORD_HEADER_BYTES 5

typedef struct {
  uint32_t start; /* of the payload, in the block */
  uint32_t size;
} BlFramedRecord;

typedef struct {
  int64_t offset;
  int64_t size;
} BlStretch;

typedef struct {
  uint8_t *bytes;
  size_t capacity;
  int64_t offset; /* of the first byte, in the file */
  GArray *frames; /* BlFramedRecord; only the first `frame_count` are of this block */
  guint frame_count;
  GArray *damage;  /* BlStretch: what was passed over */
  int64_t dropped; /* records that the VM says it did not write */
} BlBlock;

BlBlock *bl_block_new(void);
void bl_block_free(BlBlock *block);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BlBlock, bl_block_free)

typedef struct BlFramer BlFramer;

BlFramer *bl_framer_new(BlInput *input);
void bl_framer_free(BlFramer *framer);

/* Refills the block. False once the file is used up. */
bool bl_framer_next(BlFramer *framer, BlBlock *block);

/* The unfinished record at the end of the file; its size is 0 if there is none. */
BlStretch bl_framer_cut_tail(const BlFramer *framer);

/* Whether a file that begins with these bytes is a trace, even if its very start is damaged. */
bool bl_framer_recognise(const uint8_t *head, size_t size);
