/* Messages between processes, calls and their latency, and sequence charts. */
#include "core/features/feature.h"
#include "core/features/messages/streams.h"
#include "core/features/messages/views/views.h"

extern const BlTracker bl_message_tracker, bl_chart_tracker;
extern const BlReport bl_messages_report, bl_latency_report;
extern const BlDetector bl_cycle_detector, bl_large_messages_detector, bl_backlog_detector,
    bl_serial_detector, bl_selective_receive_detector, bl_pool_detector, bl_slow_peer_detector;

const BlFeature bl_messages_feature = {
    .streams = BL_LIST(BlStream, &bl_messages_stream, &bl_calls_stream, &bl_arrows_stream),
    .trackers = BL_LIST(BlTracker, &bl_message_tracker, &bl_chart_tracker),
    .reports = BL_LIST(BlReport, &bl_messages_report, &bl_latency_report),
    .views = BL_LIST(BlView, &bl_messages_view, &bl_sequence_view),
    .detectors = BL_LIST(BlDetector, &bl_cycle_detector, &bl_large_messages_detector, &bl_backlog_detector,
                         &bl_serial_detector, &bl_selective_receive_detector, &bl_pool_detector,
                         &bl_slow_peer_detector),
};
