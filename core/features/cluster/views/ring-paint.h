/* The schedulers on a circle, with a bar for each run queue and a curve for what passes between two. */
#pragma once

#include "core/features/cluster/ring.h"
#include "core/views/caption.h"

enum { BL_MOST_CURVES = 256, BL_FAIR_QUEUE = 2, BL_LONG_QUEUE = 10 };

typedef struct {
  const BlRing *ring;
  BlTopology topology;
  bool shows_values;
  double longest_queue; /* at the end of a full bar */
  BlRect box;
} BlRingLook;

/* Its mean in the step at the playhead, or else in the range. Negative if it is not known. */
double bl_ring_queue_length(const BlRing *ring, uint32_t scheduler, int64_t playhead_ns);

/* Of a migration or a message. */
uint32_t bl_distance_rgb(BlDistance distance);

void bl_ring_paint(const BlRingLook *look, BlPainter *painter, const BlFrame *frame, int64_t playhead_ns);

/* The scheduler whose spoke is at the point, or 0. */
uint32_t bl_ring_find_scheduler(const BlRingLook *look, double x, double y);
