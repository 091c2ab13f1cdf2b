/* What the recorder's samples add to a range summary. */
#pragma once

#include "core/findings/range-summary.h"

/* The trace is finer, so the samples stand in for it only where it misses most of what ran. */
void bl_samples_add(BlRangeSummary *summary);

BlNodeSummary *bl_samples_find_node(const BlRangeSummary *summary, const BlSeries *series);

/* Before its first reading, a series is taken to be as it was then. */
BlSlicedSeries bl_samples_read(const BlRangeSummary *summary, const BlSeries *series);
