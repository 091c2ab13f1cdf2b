/* Heaps and their collection. */
#include "core/features/feature.h"
#include "core/features/heaps/streams.h"

extern const BlTracker bl_heap_tracker;
extern const BlDetector bl_gc_detector;

const BlFeature bl_heaps_feature = {
    .streams = BL_LIST(BlStream, &bl_heaps_stream),
    .trackers = BL_LIST(BlTracker, &bl_heap_tracker),
    .detectors = BL_LIST(BlDetector, &bl_gc_detector),
};
