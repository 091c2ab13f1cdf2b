/* The node-wide counts, as the strip and the timeline both draw them. */
#pragma once

#include "core/paint/stack.h"
#include "core/store/tracks/tracks.h"
#include "core/views/view.h"

/* A recording of samples has their number in place of a load. */
extern const BlStackStyle bl_samples_style;

/* Summed over all nodes. */
BlCoverage *bl_load_sample(BlReader *reader, const BlViewRequest *request, BlSampler *sampler);

/* Whether the recording says what could run. If not, all there is to draw is how many were alive. */
bool bl_load_has_states(const BlRecording *recording);

const BlStackStyle *bl_load_style(const BlRecording *recording, bool with_peak);
