/* Reads the spools of a recording that is under way, on this machine or at the far end of a --via. */
#pragma once

#include "core/record/session/launch.h"

/* A BlHelper for each of the plan's followed spools, whose output is at its first frame. It blocks. */
GArray *bl_follow_start(const BlRecordPlan *plan, GError **error);
