/* Makes the frames of a spool, each with its length. */
#pragma once

#include "core/term/term.h"

GBytes *bl_frame_new(uint8_t type, BlTerm head, BlTerm rest);

/* Its payload starts with a time. */
GBytes *bl_frame_new_timed(uint8_t type, int64_t time_ns, BlTerm rest);

/* Gathers records into frames of a size that can be read back. It starts as all 0 but for `frames`. */
typedef struct {
  GPtrArray *frames; /* GBytes */
  GByteArray *records;
  uint32_t count;
} BlFramer;

void bl_framer_add(BlFramer *framer, BlTerm record);
void bl_framer_flush(BlFramer *framer);
