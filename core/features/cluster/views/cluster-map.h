/* Where each node stands, in each epoch of the groups. It is of the whole recording, so that no range or
 * playhead moves a node. Immutable. */
#pragma once

#include "core/graph/forces.h"
#include "core/paint/painter.h"

enum { BL_MOST_MAPPED = 400 };

typedef struct {
  uint32_t count; /* of the nodes, the first that many */
  GPtrArray *names;
  BlGroups *groups;
  GPtrArray *layouts;  /* an array of BlPoint for each of the first epochs */
  double busiest_rate; /* messages a nanosecond on the busiest edge, over the recording */
  int64_t *losses_ns;  /* for each, as bl_recording_find_loss() */
} BlClusterMap;

BlClusterMap *bl_cluster_map_new(BlReader *reader);
BlClusterMap *bl_cluster_map_ref(BlClusterMap *map);
void bl_cluster_map_unref(BlClusterMap *map);

/* The nodes at one instant, fitted into a box. */
typedef struct {
  BlPoint *points;
  double spacing; /* the least distance between two, once they are at rest */
  guint epoch;
} BlPlacement;

/* After each change of the groups, nodes take `glide_ns` to reach their new places. */
BlPlacement bl_cluster_map_place(const BlClusterMap *map, int64_t time_ns, int64_t glide_ns, BlRect box);
