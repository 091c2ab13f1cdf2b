/* Where a critical path is walked back from. */
#pragma once

#include "core/features/processes/critical-path.h"

typedef struct {
  uint32_t process; /* 0 if there is none, and then `text` says why */
  BlSpan span;      /* The walk starts at its end. */
  char *text;
} BlPathStart;

BlPathStart bl_path_start_find(BlReader *reader, const BlActorList *actor_list, BlPathQuery query);
