/* What ended a wait, as the state tracker stored it. */
#pragma once

#include "core/store/tracks/tracks.h"

typedef struct {
  BlCause cause;
  uint32_t waker; /* the process or port behind it, or 0 */
  uint32_t label;
  bool is_inferred; /* Its time is. */
} BlStoredCause;

/* Of a row of bl_states_stream. */
BlStoredCause bl_cause_of_row(const BlRow *row);

/* False unless the actor waits throughout `span`. */
bool bl_cause_find(BlReader *reader, const BlActor *actor, BlSpan span, BlStoredCause *cause);

/* "reply from inventory <0.80.0>", "a timer"; NULL if it is unknown. */
char *bl_cause_describe(BlReader *reader, const BlStoredCause *cause);
