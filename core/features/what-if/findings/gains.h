/* What the fix of each finding would gain, by a replay. That takes longer than finding them, so it is asked
 * for afterwards, and changes neither their order nor their severity. */
#pragma once

#include "core/findings/findings.h"

/* For each finding a sentence or two, or NULL where no replay applies. */
GPtrArray *bl_gains_predict(BlReader *reader, const BlFindings *findings);
