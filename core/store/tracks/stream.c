#include "core/store/tracks/stream.h"

#include <math.h>

enum { LARGEST_SHIFT = 63 };

BlTotals bl_totals_from_wide(const unsigned __int128 *sums) {
  BlTotals totals = {0};
  for (unsigned i = 0; i < BL_MAX_CHANNELS; i++)
    while (sums[i] >> totals.shift > INT64_MAX && totals.shift < LARGEST_SHIFT)
      totals.shift++;
  for (unsigned i = 0; i < BL_MAX_CHANNELS; i++)
    totals.of[i] = (uint64_t)(sums[i] >> totals.shift);
  return totals;
}

void bl_totals_add(BlTotals *sum, const BlTotals *part) {
  unsigned __int128 sums[BL_MAX_CHANNELS];
  for (unsigned i = 0; i < BL_MAX_CHANNELS; i++)
    sums[i] = ((unsigned __int128)sum->of[i] << sum->shift) + ((unsigned __int128)part->of[i] << part->shift);
  *sum = bl_totals_from_wide(sums);
}

double bl_totals_get(const BlTotals *totals, unsigned index) {
  return ldexp((double)totals->of[index], (int)totals->shift);
}

void bl_stream_total(const BlStream *stream, const BlRows *rows, BlSpan span, BlTotals *totals) {
  if (stream->total) {
    stream->total(rows, span, totals);
    return;
  }
  for (uint32_t i = 0; i < rows->count; i++)
    totals->of[0] += bl_span_contains(span, rows->times[i + 1]);
}

void bl_figures_add_totals(BlFigures *figures, const BlStream *stream, const BlTotals *totals) {
  int64_t *own = figures->of + stream->first_figure;
  for (unsigned i = 0; i < stream->figures; i++)
    if (own[i] != BL_UNKNOWN)
      own[i] = (int64_t)MIN((uint64_t)own[i] + totals->of[i], (uint64_t)BL_TIME_MAX);
}
