/* Waiting for the VM's locks: counted by a VM that is built for it, or else seen in the samples. */
#include "core/features/feature.h"
#include "core/features/locks/streams.h"
#include "core/features/locks/views/views.h"

extern const BlTracker bl_lock_tracker;
extern const BlReport bl_locks_report;
extern const BlDetector bl_lock_contention_detector;

const BlFeature bl_locks_feature = {
    .streams = BL_LIST(BlStream, &bl_locks_stream),
    .trackers = BL_LIST(BlTracker, &bl_lock_tracker),
    .reports = BL_LIST(BlReport, &bl_locks_report),
    .views = BL_LIST(BlView, &bl_locks_view),
    .detectors = BL_LIST(BlDetector, &bl_lock_contention_detector),
};
