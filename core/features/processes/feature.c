/* All that the other features know of each process and port: the tables, the tree and the timeline. */
#include "core/features/feature.h"
#include "core/features/processes/views/views.h"

extern const BlReport bl_summary_report, bl_processes_report, bl_ports_report;
extern const BlDetector bl_churn_detector, bl_crash_loop_detector;

const BlFeature bl_processes_feature = {
    .reports = BL_LIST(BlReport, &bl_summary_report, &bl_processes_report, &bl_ports_report),
    .views = BL_LIST(BlView, &bl_timeline_view, &bl_compare_view, &bl_tree_view),
    .detectors = BL_LIST(BlDetector, &bl_churn_detector, &bl_crash_loop_detector),
};
