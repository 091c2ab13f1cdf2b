/* Predictions, by replaying what the other features have stored. */
#include "core/features/feature.h"

#include "core/features/what-if/views/views.h"

extern const BlReport bl_what_if_report;

const BlFeature bl_what_if_feature = {
    .reports = BL_LIST(BlReport, &bl_what_if_report),
    .views = BL_LIST(BlView, &bl_what_if_view),
};
