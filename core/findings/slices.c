#include "core/findings/slices.h"

void bl_slices_add(BlSlicedSeries *series, BlSpan range, BlSpan span) {
  span = bl_span_clip(span, range);
  if (bl_span_length(span) == 0)
    return;
  double slices_per_ns = BL_SLICES / (double)bl_span_length(range);
  double from = (double)(span.from_ns - range.from_ns) * slices_per_ns;
  double to = (double)(span.to_ns - range.from_ns) * slices_per_ns;
  for (int slice = (int)from; slice < BL_SLICES && slice < to; slice++)
    series->of[slice] += MIN(to, slice + 1) - MAX(from, slice);
}

void bl_slices_merge(BlSlicedSeries *series, const BlSlicedSeries *more) {
  for (int slice = 0; slice < BL_SLICES; slice++)
    series->of[slice] += more->of[slice];
}

double bl_slices_mean(const BlSlicedSeries *series) {
  double sum = 0;
  for (int slice = 0; slice < BL_SLICES; slice++)
    sum += series->of[slice];
  return sum / BL_SLICES;
}

double bl_slices_peak(const BlSlicedSeries *series) {
  double peak = 0;
  for (int slice = 0; slice < BL_SLICES; slice++)
    peak = MAX(peak, series->of[slice]);
  return peak;
}

BlSpan bl_slices_span(BlSpan range, int first, int last) {
  double slice_ns = (double)bl_span_length(range) / BL_SLICES;
  return (BlSpan){range.from_ns + (int64_t)(first * slice_ns),
                  last == BL_SLICES - 1 ? range.to_ns : range.from_ns + (int64_t)((last + 1) * slice_ns)};
}

void bl_episode_add(BlEpisode *episode, int slice, double lost_share) {
  BlSpan span = bl_slices_span(episode->range, slice, slice);
  episode->span = (BlSpan){episode->slices++ ? episode->span.from_ns : span.from_ns, span.to_ns};
  episode->holds[slice] = true;
  episode->lost_ns += CLAMP(lost_share, 0, 1) * (double)bl_span_length(span);
}

double bl_episode_mean(const BlEpisode *episode, const BlSlicedSeries *series) {
  double sum = 0;
  for (int slice = 0; slice < BL_SLICES; slice++)
    sum += episode->holds[slice] ? series->of[slice] : 0;
  return sum / MAX(episode->slices, 1);
}

int64_t bl_episode_length(const BlEpisode *episode) {
  return (int64_t)((double)bl_span_length(episode->range) * episode->slices / BL_SLICES);
}
