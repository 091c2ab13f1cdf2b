/* Where the time and the memory went, for a range in which nothing serious was found. */
#pragma once

#include "core/findings/range-summary.h"

/* Adds a sentence each on the busiest functions, the longest waits and the largest holders, where those are
 * known. */
void bl_survey_add(const BlRangeSummary *summary, GPtrArray *sentences);
