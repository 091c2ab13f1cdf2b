/* Shows every run of a range to its summary and to the detectors, on several cores. */
#pragma once

#include "core/findings/finding.h"

enum { BL_ALL_NODES = -1 };

/* Completes the summary, and gives each detector's state in `states`. The list of detectors ends with NULL.
 */
void bl_walk_processes(BlRangeSummary *summary, const BlDetector *const *detectors, int64_t node,
                       gpointer *states);
