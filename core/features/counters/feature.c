/* Values over time, from the recorder's samples and from logs. */
#include "core/features/feature.h"
#include "core/features/counters/streams.h"

extern const BlReport bl_counters_report;
extern const BlView bl_counters_view;

const BlFeature bl_counters_feature = {
    .streams = BL_LIST(BlStream, &bl_readings_stream),
    .reports = BL_LIST(BlReport, &bl_counters_report),
    .views = BL_LIST(BlView, &bl_counters_view),
};
