/* The messages between all processes and ports within a range, counted at the sender. Immutable.
 * It reads every message in the range. */
#pragma once

#include "core/store/roster.h"

typedef struct {
  uint32_t from;
  uint32_t to;
  int64_t count;
  int64_t bytes;
} BlFlow;

typedef struct {
  BlSpan range;
  GArray *between_actors; /* BlFlow */
  GArray
      *between_schedulers; /* BlFlow; an end is the node's id × BL_SCHEDULER_SLOTS + the scheduler's number */
  int64_t to_unknown;      /* sends whose receiver is not known, or not in the recording */
} BlFlows;

BlFlows *bl_flows_find(BlReader *reader, const BlRoster *roster, BlSpan range);
BlFlows *bl_flows_ref(BlFlows *flows);
void bl_flows_unref(BlFlows *flows);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BlFlows, bl_flows_unref)

/* Sums flows that have the same ends. */
GHashTable *bl_flow_table_new(void);
void bl_flow_table_add(GHashTable *table, BlFlow flow);

/* An array of BlFlow, the most frequent first. */
GArray *bl_flow_table_dup_sorted(GHashTable *table);
