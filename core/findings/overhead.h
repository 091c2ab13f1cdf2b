/* Tracing slows a program, and so makes whatever computes look more costly than it is. */
#pragma once

#include "core/findings/finding.h"

/* Lowers the costs of such findings (BlFinding) to what they would be untraced. Severities stay, since the
 * range has been stretched as much. */
void bl_overhead_take_out(const BlRangeSummary *summary, GPtrArray *findings);
