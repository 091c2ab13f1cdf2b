/* Requests: their spans, how long they took, and why. */
#include "core/features/feature.h"
#include "core/features/requests/streams.h"
#include "core/features/requests/views/views.h"

extern const BlTracker bl_span_tracker;
extern const BlReport bl_requests_report, bl_request_time_report;
extern const BlDetector bl_tail_detector;

const BlFeature bl_requests_feature = {
    .streams = BL_LIST(BlStream, &bl_spans_stream),
    .trackers = BL_LIST(BlTracker, &bl_span_tracker),
    .reports = BL_LIST(BlReport, &bl_requests_report, &bl_request_time_report),
    .views = BL_LIST(BlView, &bl_requests_view, &bl_waterfall_view),
    .detectors = BL_LIST(BlDetector, &bl_tail_detector),
};
