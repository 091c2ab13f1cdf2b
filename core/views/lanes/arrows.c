#include "core/views/lanes/lane-scene.h"

#include <math.h>

enum { HEAD_LENGTH = 7, HEAD_HALF_WIDTH = 3 };

const BlSceneRow *bl_lane_scene_find_lane(const BlLaneScene *scene, uint32_t actor) {
  for (guint i = 0; i < scene->scrolling->len; i++) {
    const BlSceneRow *row = &g_array_index(scene->scrolling, BlSceneRow, i);
    if (row->hit.kind == BL_HIT_ACTOR && row->hit.id == actor)
      return row;
  }
  return NULL;
}

static void paint_arrow(cairo_t *cr, double from_x, double from_y, double to_x, double to_y) {
  cairo_save(cr);
  cairo_translate(cr, to_x, to_y);
  cairo_rotate(cr, atan2(to_y - from_y, to_x - from_x));
  cairo_move_to(cr, -hypot(to_x - from_x, to_y - from_y), 0);
  cairo_line_to(cr, -HEAD_LENGTH, 0);
  cairo_stroke(cr);
  cairo_move_to(cr, 0, 0);
  cairo_line_to(cr, -HEAD_LENGTH, -HEAD_HALF_WIDTH);
  cairo_line_to(cr, -HEAD_LENGTH, HEAD_HALF_WIDTH);
  cairo_fill(cr);
  cairo_restore(cr);
}

void bl_lane_scene_paint_arrows(const BlLaneScene *scene, BlPainter *painter, const BlViewport *viewport) {
  BlTimeAxis axis = bl_lane_scene_axis(&scene->base, viewport);
  double middle = scene->base.pinned_height - round(viewport->scroll_y) + BL_ROW_HEIGHT / 2.0;
  bl_paint_push_clip(painter, (BlRect){axis.x, 0, axis.width, viewport->height});
  bl_paint_set_color(painter, BL_COLOR_ACCENT, 1);
  cairo_set_line_width(painter->cr, 1.2);
  for (guint i = 0; viewport->focus && i < scene->scrolling->len; i++) {
    const BlSceneRow *to = &g_array_index(scene->scrolling, BlSceneRow, i);
    for (guint k = 0; to->messages && k < to->messages->len; k++) {
      const BlMessageTick *tick = &g_array_index(to->messages, BlMessageTick, k);
      bool is_wanted = tick->sent_ns >= axis.range.from_ns && tick->time_ns <= axis.range.to_ns &&
                       (to->hit.id == viewport->focus) != (tick->peer == viewport->focus);
      const BlSceneRow *from = is_wanted ? bl_lane_scene_find_lane(scene, tick->peer) : NULL;
      if (from)
        paint_arrow(painter->cr, bl_time_axis_x(&axis, tick->sent_ns), middle + from->top,
                    bl_time_axis_x(&axis, tick->time_ns), middle + to->top);
    }
  }
  cairo_restore(painter->cr);
}
