/* Every process and port of a recording, in memory and immutable. Loading it takes time in proportion to
 * their number, so no frame waits for it. Equal entry points are the same pointer. */
#pragma once

#include "core/store/workspace.h"

typedef struct {
  BlActor *actors; /* by id; the first is unused */
  uint32_t limit;  /* one more than the largest id */
  GStringChunk *texts;
} BlRoster;

/* After an error it is empty. */
BlRoster *bl_roster_load(BlReader *reader);
BlRoster *bl_roster_ref(BlRoster *roster);
void bl_roster_unref(BlRoster *roster);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BlRoster, bl_roster_unref)
