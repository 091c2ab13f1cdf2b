/* The mapping between time and x, and its ticks. */
#pragma once

#include "core/base/span.h"
#include "core/paint/painter.h"

typedef struct {
  BlSpan range; /* not empty */
  double x;
  double width;
} BlTimeAxis;

/* Kept to just outside the axis, since cairo draws wrongly, and silently, a few million units away. */
double bl_time_axis_x(const BlTimeAxis *axis, int64_t time_ns);

/* Kept within the range. */
int64_t bl_time_axis_time(const BlTimeAxis *axis, double x);

/* Never empty. */
BlSpan bl_time_axis_between(const BlTimeAxis *axis, double left, double right);

/* Labels in the band `labels`, and grid lines from there down to `bottom`. */
void bl_time_axis_paint(const BlTimeAxis *axis, BlPainter *painter, BlRect labels, double bottom);

/* The smallest of 1, 2, 5, 10, 20… that is not less than `value`. */
double bl_round_up_nicely(double value);
