/* What findings about growth share. */
#pragma once

#include "core/findings/finding.h"

/* Says when the figure would meet its limit, which is the figure after it, at so much a second. */
void bl_finding_forecast(BlFinding *finding, const BlRangeSummary *summary, BlMemoryFigure figure,
                         double per_second, const char *limit_name);

/* `share` says how bad it is, from 0 to 1. */
BlFinding *bl_detection_add_growth(BlDetection *detection, uint32_t node, uint32_t process, BlSpan span,
                                   double share, bool is_serious);
