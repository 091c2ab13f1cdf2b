/* Which nodes are in which groups, over time. */
#pragma once

#include "core/model/cluster.h"
#include "core/store/workspace.h"

enum { BL_MOST_EPOCHS = 1000 };

typedef struct {
  uint32_t group; /* an index into the names */
  uint32_t node_id;
} BlMembership;

/* A stretch in which no group changes. */
typedef struct {
  int64_t from_ns;
  GArray *members; /* BlMembership, by group and node */
} BlEpoch;

typedef struct {
  GPtrArray *names; /* interned; in the order in which they first come */
  GArray *epochs;   /* BlEpoch. The first is from BL_UNKNOWN, and the last takes in any that there is no room
                       for. */
} BlGroups;

BlGroups *bl_groups_find(BlReader *reader);
void bl_groups_free(BlGroups *groups);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BlGroups, bl_groups_free)

guint bl_groups_find_epoch(const BlGroups *groups, int64_t time_ns);

static inline const BlEpoch *bl_groups_epoch(const BlGroups *groups, guint index) {
  return &g_array_index(groups->epochs, BlEpoch, index);
}

/* The names of those that the node is in at any time in the span. */
GPtrArray *bl_groups_dup_names(const BlGroups *groups, uint32_t node_id, BlSpan span);
