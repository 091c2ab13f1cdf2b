/* What ended a wait, as far as the recording tells. */
#pragma once

#include "core/store/tracks.h"

typedef struct {
  BlSpan wait;
  bool is_known;
  BlMessageRole role;
  uint32_t waker; /* the process or port behind it, or 0 */
  uint32_t label;
} BlCause;

/* False unless the actor waits throughout `span`. */
bool bl_cause_find(BlReader *reader, const BlActor *actor, BlSpan span, BlCause *cause);

/* "reply from inventory <0.80.0>", "a timer" */
char *bl_cause_describe(BlReader *reader, const BlCause *cause);
