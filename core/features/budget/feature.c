/* The recorder's budget: the bursts in which it traced, and what it cost. */
#include "core/features/feature.h"
#include "core/features/budget/streams.h"

extern const BlTracker bl_pause_tracker;

const BlFeature bl_budget_feature = {
    .streams = BL_LIST(BlStream, &bl_pauses_stream),
    .trackers = BL_LIST(BlTracker, &bl_pause_tracker),
};
