/* Where one process waited. Reads all its spans in the range. */
#pragma once

#include "core/store/workspace.h"

typedef struct {
  const char *function; /* the reader's; NULL if no record names it */
  uint32_t function_id;
  int64_t times;
  int64_t total_ns;
  int64_t longest_ns;
} BlWait;

/* An array of BlWait, the largest total first. Waits are clipped to the range. */
GArray *bl_waits_find(BlReader *reader, const BlActor *actor, BlSpan range);
