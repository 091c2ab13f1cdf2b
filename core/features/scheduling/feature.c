/* What each process, port and scheduler did: runs, the gaps between them, and the load. */
#include "core/features/feature.h"
#include "core/features/scheduling/streams.h"

extern const BlTracker bl_own_wake_ups_tracker, bl_scheduling_tracker;
extern const BlReport bl_waits_report, bl_states_report, bl_schedulers_report, bl_migrations_report;
extern const BlDetector bl_starvation_detector, bl_long_schedule_detector, bl_imbalance_detector,
    bl_saturation_detector;

const BlFeature bl_scheduling_feature = {
    .streams = BL_LIST(BlStream, &bl_states_stream, &bl_scheduler_stream, &bl_load_stream),
    .trackers = BL_LIST(BlTracker, &bl_own_wake_ups_tracker, &bl_scheduling_tracker),
    .reports =
        BL_LIST(BlReport, &bl_waits_report, &bl_states_report, &bl_schedulers_report, &bl_migrations_report),
    .detectors = BL_LIST(BlDetector, &bl_starvation_detector, &bl_long_schedule_detector,
                         &bl_imbalance_detector, &bl_saturation_detector),
};
