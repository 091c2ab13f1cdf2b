/* Nodes, their groups and schedulers, and what moves between them. */
#include "core/features/feature.h"
#include "core/features/cluster/streams.h"
#include "core/features/cluster/views/views.h"

extern const BlTracker bl_cluster_tracker;
extern const BlReport bl_nodes_report, bl_traffic_report;
extern const BlDetector bl_distribution_detector;

const BlFeature bl_cluster_feature = {
    .streams = BL_LIST(BlStream, &bl_traffic_stream, &bl_migrations_stream, &bl_exchanges_stream),
    .trackers = BL_LIST(BlTracker, &bl_cluster_tracker),
    .reports = BL_LIST(BlReport, &bl_nodes_report, &bl_traffic_report),
    .views = BL_LIST(BlView, &bl_nodes_view, &bl_traffic_view, &bl_schedulers_view),
    .detectors = BL_LIST(BlDetector, &bl_distribution_detector),
};
