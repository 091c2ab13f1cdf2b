#include "core/views/targets.h"

static bool are_same(BlHit a, BlHit b) {
  return a.kind == b.kind && a.id == b.id && a.position == b.position;
}

guint bl_targets_find(const GArray *targets, BlHit hit) {
  for (guint i = targets->len; i-- > 0;)
    if (are_same(g_array_index(targets, BlTarget, i).hit, hit))
      return i;
  return targets->len;
}

static void widen(BlRect *bounds, double x, double y) {
  double right = MAX(bounds->x + bounds->width, x);
  bounds->x = MIN(bounds->x, x);
  bounds->width = right - bounds->x;
  bounds->height = y - bounds->y;
}

/* A scene only says what lies under a point, so this asks it all over the screen, in reading order. */
GArray *bl_targets_list(const BlScene *scene, const BlViewport *viewport, GCancellable *cancellable) {
  GArray *targets = g_array_new(FALSE, FALSE, sizeof(BlTarget));
  for (int y = 0; y < viewport->height && !g_cancellable_is_cancelled(cancellable); y += BL_TARGET_STEP) {
    for (int x = 0; x < viewport->width; x += BL_TARGET_STEP) {
      BlHit hit = scene->class->hit(scene, viewport, x, y);
      if (!hit.kind)
        continue;
      guint place = bl_targets_find(targets, hit);
      if (place == targets->len)
        g_array_append_vals(targets, &(BlTarget){hit, x, y, {x, y, 0, 0}}, 1);
      widen(&g_array_index(targets, BlTarget, place).bounds, x, y);
    }
  }
  return targets;
}
