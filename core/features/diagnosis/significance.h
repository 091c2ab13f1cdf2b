/* Which changes between two recordings are more than noise, and the sentence that sums them up. Two runs of
 * one program differ by some percent, and their small parts by much more. */
#pragma once

#include "core/features/diagnosis/comparison.h"

/* Sets each difference's `is_significant`, and the verdict. The differences are in their final order. */
void bl_comparison_judge(BlComparison *comparison);
