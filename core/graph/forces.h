/* A force-directed layout that has no chance in it, and can go on from an earlier one. Members of a group
 * draw together and push the others out. Graphviz has neither overlapping groups nor such small steps. */
#pragma once

#include "core/features/cluster/groups.h"
#include "core/graph/graph.h"

typedef struct {
  uint32_t count;
  const GArray *flows;   /* BlFlow, the most frequent first; those with an end beyond `count` are left out */
  const GArray *members; /* BlMembership, by group; likewise */
} BlForces;

/* No two points end up nearer than 1, and the whole is wider than tall. `start` may be NULL. */
BlPoint *bl_forces_settle(const BlForces *forces, const BlPoint *start);
