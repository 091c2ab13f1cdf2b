#pragma once

#include "core/import/spool/block.h"
#include "core/import/spool/format.h"
#include "core/record/tape.h"

typedef struct {
  BlTape *tape;
  BlBlockReader *reader;
  int64_t latest_ns;
  size_t size;
  uint8_t bytes[BL_BLOCK_BYTES];
} BlOpenBlock;

GBytes *bl_open_block_frame(const BlOpenBlock *block);
GBytes *bl_tape_frame_warning(const char *code, const char *sentence);

/* Takes the frame. */
void bl_tape_insert(BlTape *tape, BlTapeTrack track, BlTapeEntry entry);
