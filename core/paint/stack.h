/* Paints a coverage as stacked columns: a graph, or a lane in which each column shows the shares of its
 * time. Unlike blending, this keeps every colour the one in the legend. */
#pragma once

#include "core/paint/time-axis.h"
#include "core/store/tracks/sampler.h"

typedef struct {
  unsigned count;
  struct {
    unsigned channel;
    BlColor color;
  } layers[BL_MAX_CHANNELS]; /* from the bottom up */
  bool shows_peak;
  unsigned
      unknown; /* a channel, other than the first, that fills the rest of its column if it holds anything */
} BlStackStyle;

/* `maximum` is the value at the top of the box; 0 stretches each column that holds anything to fill it.
 * The axis may have another range than the coverage, which is then moved and scaled. */
void bl_paint_stack(BlPainter *painter, const BlTimeAxis *axis, double top, double height,
                    const BlCoverage *coverage, const BlStackStyle *style, double maximum);

/* A round value for the top of a graph, and at least `least`. */
double bl_stack_choose_maximum(const BlCoverage *coverage, const BlStackStyle *style, double least);

/* The mean over all columns. */
double bl_coverage_mean(const BlCoverage *coverage, unsigned channel);
