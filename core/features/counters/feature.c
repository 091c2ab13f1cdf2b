/* Values over time, from the recorder's samples and from logs. */
#include "core/features/feature.h"
#include "core/features/counters/streams.h"
#include "core/features/counters/views/views.h"

extern const BlReport bl_counters_report, bl_top_report;

const BlFeature bl_counters_feature = {
    .streams = BL_LIST(BlStream, &bl_readings_stream),
    .reports = BL_LIST(BlReport, &bl_counters_report, &bl_top_report),
    .views = BL_LIST(BlView, &bl_counters_view),
};
