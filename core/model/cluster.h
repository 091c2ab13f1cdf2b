/* What passes between nodes or between schedulers, and the groups that nodes form.
 * Every node that a recording names has an id, whether or not it was recorded. The recorded ones come first.
 */
#pragma once

#include "core/base/span.h"

#define BL_NO_NODE UINT32_MAX

typedef struct {
  uint32_t from;
  uint32_t to;
  int64_t count;
  int64_t bytes;
} BlFlow;

/* Sums by their two ends. Sums stop at BL_TIME_MAX. */
GHashTable *bl_flow_table_new(void);
void bl_flow_table_add(GHashTable *table, BlFlow flow);

/* BlFlow, the most frequent first. */
GArray *bl_flow_table_dup_sorted(GHashTable *table);

static inline void bl_flow_add(BlFlow *sum, int64_t count, int64_t bytes) {
  sum->count = MIN(sum->count + count, BL_TIME_MAX);
  sum->bytes = MIN(sum->bytes + bytes, BL_TIME_MAX);
}

typedef struct {
  uint32_t source;
  uint32_t node_id;  /* BL_NO_NODE founds the group, or ends it */
  int64_t time_ns;   /* BL_UNKNOWN holds from the start */
  const char *group; /* interned */
  bool joins;
} BlGroupChange;
