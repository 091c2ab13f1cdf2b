/* What the other features show when they are read together: the findings and the critical path. */
#include "core/features/feature.h"

#include "core/features/diagnosis/views/views.h"

extern const BlReport bl_findings_report, bl_health_report, bl_critical_path_report, bl_path_steps_report,
    bl_bookmarks_report;

const BlFeature bl_diagnosis_feature = {
    .views = BL_LIST(BlView, &bl_overview_view),
    .reports = BL_LIST(BlReport, &bl_findings_report, &bl_health_report, &bl_critical_path_report,
                       &bl_path_steps_report, &bl_bookmarks_report),
};
