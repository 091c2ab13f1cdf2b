/* A node's memory, and who holds it. */
#include "core/features/feature.h"
#include "core/features/memory/streams.h"
#include "core/features/memory/views/views.h"

extern const BlTracker bl_holding_tracker;
extern const BlReport bl_memory_report;
extern const BlDetector bl_leak_detector, bl_growth_detector;

const BlFeature bl_memory_feature = {
    .streams = BL_LIST(BlStream, &bl_holdings_stream, &bl_tables_stream),
    .trackers = BL_LIST(BlTracker, &bl_holding_tracker),
    .reports = BL_LIST(BlReport, &bl_memory_report),
    .views = BL_LIST(BlView, &bl_memory_view),
    .detectors = BL_LIST(BlDetector, &bl_leak_detector, &bl_growth_detector),
};
