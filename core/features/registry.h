/* What all the features bring, in their order. Each list ends with NULL, and lasts as long as the program. */
#pragma once

const struct BlStream *const *bl_all_streams(void);
const struct BlTracker *const *bl_all_trackers(void);
const struct BlReport *const *bl_all_reports(void);     /* by their names */
const struct BlView *const *bl_all_views(void);         /* likewise */
const struct BlDetector *const *bl_all_detectors(void); /* by their ranks */

/* NULL if there is none. */
const struct BlReport *bl_report_named(const char *name);
const struct BlView *bl_view_named(const char *name);
