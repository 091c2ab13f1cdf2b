/* The messages between all processes and ports within a range, counted at the sender. Immutable.
 * It reads every message in the range. */
#pragma once

#include "core/model/cluster.h"
#include "core/store/catalog/actor-list.h"

typedef struct {
  BlSpan range;
  GArray *between_actors; /* BlFlow */
  GArray
      *between_schedulers; /* BlFlow; an end is the node's id × BL_SCHEDULER_SLOTS + the scheduler's number */
  int64_t to_unknown;      /* sends whose receiver is not known, or not in the recording */
} BlFlows;

BlFlows *bl_flows_find(BlReader *reader, const BlActorList *actor_list, BlSpan range);
BlFlows *bl_flows_ref(BlFlows *flows);
void bl_flows_unref(BlFlows *flows);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BlFlows, bl_flows_unref)
