/* When one process moved from one scheduler to another. */
#pragma once

#include "core/store/workspace.h"

typedef struct {
  int64_t time_ns; /* BL_UNKNOWN with no time axis */
  uint32_t from;
  uint32_t to;
} BlMigration;

/* An array of BlMigration: the first `most` in the range. */
GArray *bl_migrations_find(BlReader *reader, const BlActor *actor, BlSpan range, guint most);
