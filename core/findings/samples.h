/* What the recorder's samples add to a survey. */
#pragma once

#include "core/findings/survey.h"

/* The trace is finer, so the samples stand in for it only where it misses most of what ran. */
void bl_samples_add(BlSurvey *survey);

BlNodeSurvey *bl_samples_find_node(const BlSurvey *survey, const BlSeries *series);

/* Before its first reading, a series is taken to be as it was then. */
BlStrip bl_samples_read(const BlSurvey *survey, const BlSeries *series);
