/* Which profiles a recording has. */
#pragma once

#include "core/ingest/census.h"
#include "core/model/definitions.h"

/* The recording has its nodes. */
void bl_profiles_describe(BlRecording *recording, const BlCensus *census, const BlDefinitions *definitions);
