/* A small bar chart over spans of time: a latency histogram, or a count over a range. */
#pragma once

#include "core/features/messages/calls.h"
#include "core/paint/painter.h"

typedef struct {
  int count;
  int64_t values[BL_OUTSTANDING_COLUMNS];
  int64_t edges_ns[BL_OUTSTANDING_COLUMNS + 1];
  const char *unit;
  BlColor color;
} BlBars;

BlBars bl_bars_of_latency(const BlLatency *latency);
BlBars bl_bars_of_outstanding(const BlCalls *calls);

void bl_paint_bars(BlPainter *painter, BlRect box, const BlBars *bars);

/* The figures of the bar at `x`, or NULL. */
char *bl_bars_describe(const BlBars *bars, BlRect box, double x);
