/* One process's stack over time, as far as a row of columns can show it: each column has the stack at its
 * start. The cost follows the columns, not the calls. */
#pragma once

#include "core/features/code/profile-query.h"
#include "core/store/tracks/sampler.h"

enum { BL_CHART_LEVELS = 64 };

typedef struct {
  BlSpan span;
  uint32_t function;
} BlChartBar;

typedef struct {
  BlCode *code;
  GArray *levels[BL_CHART_LEVELS]; /* BlChartBar, in time order */
  uint32_t depth;                  /* of the deepest stack shown, which may have more frames than levels */
} BlStackChart;

/* Whether the process has calls with times, or samples with times. */
bool bl_stack_chart_exists(BlReader *reader, const BlActor *actor, const BlProfileOptions *options);

/* A sample lasts until the next, but no longer than the usual gap. */
BlStackChart *bl_stack_chart_new(BlReader *reader, const BlActor *actor, const BlProfileOptions *options,
                                 BlSpan range, uint32_t columns);
void bl_stack_chart_free(BlStackChart *chart);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BlStackChart, bl_stack_chart_free)

/* How many of the profile's samples each column holds, in channel 0. `actor` is NULL for everyone's. */
BlCoverage *bl_samples_cover(BlReader *reader, const BlActor *actor, uint32_t profile, BlSampler *sampler);
