/* Functions and their stacks, from traced calls, samples and other profilers' files. */
#include "core/features/feature.h"
#include "core/features/code/streams.h"
#include "core/features/code/views/views.h"

extern const BlTracker bl_stack_tracker, bl_sample_tracker;
extern const BlReport bl_functions_report, bl_calls_report, bl_activities_report, bl_profiles_report;
extern const BlDetector bl_hot_function_detector, bl_polling_detector;

const BlFeature bl_code_feature = {
    .streams = BL_LIST(BlStream, &bl_stacks_stream, &bl_samples_stream, &bl_segments_stream,
                       &bl_movers_stream, &bl_sums_stream),
    .trackers = BL_LIST(BlTracker, &bl_stack_tracker, &bl_sample_tracker),
    .reports =
        BL_LIST(BlReport, &bl_functions_report, &bl_calls_report, &bl_activities_report, &bl_profiles_report),
    .views = BL_LIST(BlView, &bl_callgraph_view, &bl_flame_view, &bl_activities_view, &bl_histogram_view),
    .detectors = BL_LIST(BlDetector, &bl_hot_function_detector, &bl_polling_detector),
};
