/* The outline of a group in an Euler diagram. It runs around the members' convex hull if no stranger is in
 * that, and otherwise around each member and the corridors that join them. Either way it keeps clear of every
 * stranger. */
#pragma once

#include "core/graph/graph.h"

typedef struct {
  const GArray *members;   /* BlPoint; at least one */
  const GArray *strangers; /* BlPoint */
  double padding;          /* around a member */
  double clearance;        /* around a stranger */
} BlContourShape;

/* Closed loops, each an array of BlPoint, to be filled by the even-odd rule. */
GPtrArray *bl_contour_trace(const BlContourShape *shape);

double bl_distance_to_segment(BlPoint point, BlPoint from, BlPoint to);
