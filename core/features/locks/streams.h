/* The counters of the VM's locks. There is a track for each node. */
#pragma once

#include "core/store/tracks/stream.h"

/* One figure of one lock, for all of the recording. */
extern const BlStream bl_locks_stream;
enum { BL_LOCKS_CLASS, BL_LOCKS_NAME, BL_LOCKS_FIGURE, BL_LOCKS_VALUE, BL_LOCKS_COLUMNS };
