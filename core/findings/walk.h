/* Shows every run of a range to its summary and to the detectors, on several cores. */
#pragma once

#include "core/findings/finding.h"

/* Completes the summary, and gives each detector's state in `states`. The list of detectors ends with NULL.
 * `nodes` says for each node whether its processes are wanted; NULL stands for all. */
void bl_walk_processes(BlRangeSummary *summary, const BlDetector *const *detectors, const bool *nodes,
                       gpointer *states);
