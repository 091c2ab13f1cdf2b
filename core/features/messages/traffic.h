/* Whom one process or port sent messages to. Reads all its messages in the range. */
#pragma once

#include "core/store/workspace.h"

typedef struct {
  uint32_t peer; /* 0 for those who are not known, or not in the recording */
  int64_t count;
  int64_t bytes;
  int64_t cut_sizes; /* messages whose size is a lower bound */
} BlTally;

/* Counts by peer. */
GHashTable *bl_tallies_new(void);
BlTally *bl_tallies_add(GHashTable *tallies, uint32_t peer, int64_t bytes);

/* An array of BlTally, the most frequent first. */
GArray *bl_tallies_dup_sorted(GHashTable *tallies);

/* Likewise. `requests_only` gives its callees. */
GArray *bl_traffic_find_receivers(BlReader *reader, const BlActor *sender, BlSpan range, bool requests_only);
