/* Findings look at a range in equal slices, so that what happens together is seen together. */
#pragma once

#include "core/base/span.h"

enum { BL_SLICES = 200 };

/* The mean of something in each slice. */
typedef struct {
  double of[BL_SLICES];
} BlStrip;

/* Adds 1 for as long as the span lasts. */
void bl_strip_add(BlStrip *strip, BlSpan range, BlSpan span);

double bl_strip_mean(const BlStrip *strip);
double bl_strip_peak(const BlStrip *strip);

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

double bl_episode_mean(const BlEpisode *episode, const BlStrip *strip);

/* Of its slices alone. */
int64_t bl_episode_length(const BlEpisode *episode);
