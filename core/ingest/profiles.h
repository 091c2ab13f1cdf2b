/* Which profiles a recording has. */
#pragma once

#include "core/ingest/input-counts.h"
#include "core/model/definitions.h"

/* The recording has its nodes. */
void bl_profiles_describe(BlRecording *recording, const BlInputCounts *input_counts,
                          const BlDefinitions *definitions);
