/* Reduces tracks to columns of pixels: the mean of each channel in each column. Tracks that go into one
 * sampler add up. No area is lost, but a summary's piece that lies across two columns is shared out
 * evenly, so time can be placed up to one column off. */
#pragma once

#include "core/store/tracks/stream.h"

typedef struct {
  float mean[BL_MAX_CHANNELS];
  float peak; /* the largest of any one track */
} BlSample;

/* Only the columns that hold anything are kept. */
typedef struct {
  BlSpan span;
  uint32_t columns;
  uint32_t first;
  uint32_t count;
  BlSample samples[];
} BlCoverage;

BlCoverage *bl_coverage_ref(BlCoverage *coverage);
void bl_coverage_unref(BlCoverage *coverage);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BlCoverage, bl_coverage_unref)

typedef struct BlSampler BlSampler;

BlSampler *bl_sampler_new(BlSpan span, uint32_t columns);
void bl_sampler_free(BlSampler *sampler);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BlSampler, bl_sampler_free)

BlSpan bl_sampler_get_span(const BlSampler *sampler);
int64_t bl_sampler_get_column_ns(const BlSampler *sampler);

/* `shift_ns` moves the pieces onto the sampler's axis. */
void bl_sampler_add(BlSampler *sampler, const BlRows *pieces, unsigned channels, int64_t shift_ns);

/* Adds to channel 0 of the column that holds the time, which lies in the span or at its end. */
void bl_sampler_count(BlSampler *sampler, int64_t time_ns, double count);

/* Adds a height that holds for a span, of which any part may lie outside. */
void bl_sampler_hold(BlSampler *sampler, BlSpan span, unsigned channel, double height);

/* Adds all that another of the same span and columns has. */
void bl_sampler_merge(BlSampler *sampler, const BlSampler *other);

/* Gives what has been added, and starts afresh. */
BlCoverage *bl_sampler_take(BlSampler *sampler);
