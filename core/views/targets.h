/* What can be clicked in a scene, for reaching it without a pointer. */
#pragma once

#include "core/views/view.h"

/* Bounds are exact to within so many units. */
enum { BL_TARGET_STEP = 6 };

typedef struct {
  BlHit hit;
  double x, y; /* a point that hits it */
  BlRect bounds;
} BlTarget;

/* The scene's class has `hit`. The cost follows the viewport's size. */
GArray *bl_targets_list(const BlScene *scene, const BlViewport *viewport, GCancellable *cancellable);

/* Its place, or the array's length. */
guint bl_targets_find(const GArray *targets, BlHit hit);
