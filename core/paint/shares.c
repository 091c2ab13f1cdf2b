#include "core/paint/shares.h"

#include <math.h>

void bl_paint_shares(BlPainter *painter, BlRect box, const BlFigures *figures, int64_t whole_ns) {
  int64_t running_ns = MAX(figures->of[BL_FIGURE_RUNNING_NS], 0);
  int64_t runnable_ns = MAX(figures->of[BL_FIGURE_RUNNABLE_NS], 0);
  int64_t gc_ns = CLAMP(figures->of[BL_FIGURE_GC_NS], 0, running_ns);
  const struct {
    int64_t time_ns;
    BlColor color;
  } parts[] = {
      {running_ns - gc_ns, BL_COLOR_RUNNING},
      {gc_ns, BL_COLOR_GC},
      {runnable_ns, BL_COLOR_RUNNABLE},
      {figures->of[BL_FIGURE_ACTIVE_NS] - running_ns - runnable_ns, BL_COLOR_ACTIVE},
      {figures->of[BL_FIGURE_WAITING_NS], BL_COLOR_WAITING},
  };
  double sum_ns = 0;
  double left = 0;
  for (size_t i = 0; whole_ns > 0 && i < G_N_ELEMENTS(parts); i++) {
    if (parts[i].time_ns <= 0)
      continue;
    sum_ns += (double)parts[i].time_ns;
    double right = MIN(MAX(round(box.width * sum_ns / (double)whole_ns), left + 1), box.width);
    bl_paint_rect(painter, (BlRect){box.x + left, box.y, right - left, box.height}, parts[i].color);
    left = right;
  }
  bl_paint_set_color(painter, BL_COLOR_BORDER, 1);
  cairo_set_line_width(painter->cr, 1);
  cairo_rectangle(painter->cr, box.x - 0.5, box.y - 0.5, box.width + 1, box.height + 1);
  cairo_stroke(painter->cr);
}
