/* One cause makes one finding: its symptoms become lines of its evidence. */
#pragma once

#include "core/findings/finding.h"

/* `found` holds BlFinding, with each cause before its symptoms. */
void bl_causes_merge(GPtrArray *found, BlSpan range);
