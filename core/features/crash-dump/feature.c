/* Why a node died. */
#include "core/features/feature.h"

extern const BlDetector bl_node_crash_detector, bl_memory_holder_detector;

const BlFeature bl_crash_dump_feature = {
    .detectors = BL_LIST(BlDetector, &bl_node_crash_detector, &bl_memory_holder_detector),
};
