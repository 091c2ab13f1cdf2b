/* One frame of the replay of a cluster. */
#pragma once

#include "core/features/cluster/views/cluster-map.h"
#include "core/views/caption.h"

enum { BL_MOST_EDGES_DRAWN = 300, BL_MOST_GROUPS_DRAWN = 30 };

typedef struct {
  const BlClusterMap *map;
  uint32_t recorded; /* nodes before this one were recorded; 0 if none was */
  BlFrame frame;
  BlPlacement placement;
  double radius; /* of a node */
} BlClusterFrame;

void bl_cluster_frame_clear(BlClusterFrame *shown);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(BlClusterFrame, bl_cluster_frame_clear)

static inline bool bl_cluster_frame_has_lost(const BlClusterFrame *shown, uint32_t node_id) {
  return shown->frame.window.to_ns >= shown->map->losses_ns[node_id];
}

/* Each way between two nodes has its own side of the line. False for one that is not drawn. */
bool bl_cluster_frame_find_track(const BlClusterFrame *shown, BlFlow flow, BlPoint *from, BlPoint *to);

void bl_cluster_frame_paint(const BlClusterFrame *shown, BlPainter *painter, const BlViewport *viewport);
