/* Findings look at a range in equal slices, so that what happens together is seen together. */
#pragma once

#include "core/base/span.h"

enum { BL_SLICES = 200 };

/* The mean of something in each slice. */
typedef struct {
  double of[BL_SLICES];
} BlSlicedSeries;

/* Adds to each slice the fraction of it that the span covers. */
void bl_slices_add(BlSlicedSeries *series, BlSpan range, BlSpan span);
void bl_slices_merge(BlSlicedSeries *series, const BlSlicedSeries *more);

double bl_slices_mean(const BlSlicedSeries *series);
double bl_slices_peak(const BlSlicedSeries *series);

BlSpan bl_slices_span(BlSpan range, int first, int last);

/* The slices in which something was wrong, and the elapsed time that they lost. */
typedef struct {
  BlSpan range;
  bool holds[BL_SLICES];
  int slices;
  BlSpan span; /* from the first to the last */
  double lost_ns;
} BlEpisode;

/* In order of slices. */
void bl_episode_add(BlEpisode *episode, int slice, double lost_share);

double bl_episode_mean(const BlEpisode *episode, const BlSlicedSeries *series);

/* Of its slices alone. */
int64_t bl_episode_length(const BlEpisode *episode);
