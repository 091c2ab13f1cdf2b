/* Tells a crash from the other ways in which a process ends with a reason that is not `normal`. */
#pragma once

#include "core/findings/survey.h"

/* For each stride, before any process is asked about. */
void bl_crashes_see(BlSurvey *survey, const BlStride *stride);

/* Within the survey's range. */
bool bl_has_crashed(const BlSurvey *survey, const BlActor *actor);
