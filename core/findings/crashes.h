/* Tells a crash from the other ways in which a process ends with a reason that is not `normal`. */
#pragma once

#include "core/findings/range-summary.h"

/* For each run, before any process is asked about. */
void bl_crashes_see(BlRangeSummary *summary, const BlProcessRun *process_run);

/* Within the range summary's range. */
bool bl_has_crashed(const BlRangeSummary *summary, const BlActor *actor);
