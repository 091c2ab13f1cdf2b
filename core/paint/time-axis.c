#include "core/paint/time-axis.h"

#include "core/base/units.h"

#include <math.h>

enum { OVERHANG = 64, LABEL_GAP = 28 };

double bl_time_axis_x(const BlTimeAxis *axis, int64_t time_ns) {
  double offset = (double)(time_ns - axis->range.from_ns) * axis->width / (double)bl_span_length(axis->range);
  return axis->x + CLAMP(offset, -OVERHANG, axis->width + OVERHANG);
}

int64_t bl_time_axis_time(const BlTimeAxis *axis, double x) {
  int64_t length_ns = bl_span_length(axis->range);
  double share = CLAMP((x - axis->x) / axis->width, 0, 1);
  return axis->range.from_ns + MIN((int64_t)llround(share * (double)length_ns), length_ns);
}

BlSpan bl_time_axis_between(const BlTimeAxis *axis, double left, double right) {
  int64_t from_ns = MIN(bl_time_axis_time(axis, left), axis->range.to_ns - 1);
  return (BlSpan){from_ns, MAX(bl_time_axis_time(axis, right), from_ns + 1)};
}

double bl_round_up_nicely(double value) {
  double decade = pow(10, floor(log10(MAX(value, 1))));
  static const double steps[] = {1, 2, 5};
  for (size_t i = 0; i < G_N_ELEMENTS(steps); i++)
    if (steps[i] * decade >= value)
      return steps[i] * decade;
  return 10 * decade;
}

static int64_t choose_step(const BlTimeAxis *axis, BlPainter *painter) {
  double ns_per_unit = (double)bl_span_length(axis->range) / axis->width;
  /* A finer step has longer labels, so start from the finest that could fit. */
  int64_t step_ns = (int64_t)bl_round_up_nicely(MIN(ns_per_unit * 2 * LABEL_GAP, (double)BL_TIME_MAX / 4));
  while (step_ns < BL_TIME_MAX / 4) {
    BlText widest = bl_format_tick(axis->range.to_ns, step_ns, axis->range.to_ns);
    if ((double)step_ns / ns_per_unit >= bl_text_width(painter, BL_FONT_SMALL, widest.text) + LABEL_GAP)
      break;
    step_ns = (int64_t)bl_round_up_nicely((double)step_ns * 1.5);
  }
  return step_ns;
}

void bl_time_axis_paint(const BlTimeAxis *axis, BlPainter *painter, BlRect labels, double bottom) {
  int64_t step_ns = choose_step(axis, painter);
  int64_t first_ns = (axis->range.from_ns + step_ns - 1) / step_ns * step_ns;
  double top = labels.y + labels.height;
  for (int64_t time_ns = first_ns; time_ns <= axis->range.to_ns; time_ns += step_ns) {
    double x = floor(bl_time_axis_x(axis, time_ns));
    bl_paint_rect(painter, (BlRect){x, top, 1, bottom - top}, BL_COLOR_GRID);
    bl_paint_rect(painter, (BlRect){x, top - 3, 1, 3}, BL_COLOR_BORDER);
    BlText label = bl_format_tick(time_ns, step_ns, axis->range.to_ns);
    double width = bl_text_width(painter, BL_FONT_SMALL, label.text);
    if (x - width / 2 >= labels.x && x + width / 2 <= labels.x + labels.width)
      bl_paint_text(painter, (BlRect){x - width / 2, labels.y, width + 12, labels.height - 3},
                    (BlTextStyle){BL_FONT_SMALL, BL_COLOR_DIM_TEXT, PANGO_ALIGN_LEFT}, label.text);
  }
}
