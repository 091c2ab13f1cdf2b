/* Which profiles a recording has, and the storing of other profilers' figures. */
#pragma once

#include "core/ingest/census.h"
#include "core/model/definitions.h"
#include "core/store/track-writer.h"

/* The recording has its nodes. */
void bl_profiles_describe(BlRecording *recording, const BlCensus *census, const BlDefinitions *definitions);

void bl_profiles_store_sample(const BlRecording *recording, BlTrackWriter *writer, uint32_t node,
                              const BlEvent *sample);
