/* Runs the detectors over a range. */
#pragma once

#include "core/findings/finding.h"

/* Adds what they find to `found`, in the order of their ranks, and completes the summary. On a node that was
 * traced in bursts, those that need every event look at some of the bursts, each of which then stands for the
 * time around it. */
void bl_detect(BlRangeSummary *summary, GPtrArray *found);
