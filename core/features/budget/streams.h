/* The stream of a node's pauses. All numbers here are stored. */
#pragma once

#include "core/store/tracks/stream.h"

/* What the recorder had paused to keep to its budget. Each column is 1 or 0. */
extern const BlStream bl_pauses_stream;
typedef enum { BL_PAUSED_EVENTS, BL_PAUSED_SPANS, BL_PAUSES_COLUMNS } BlPaused;
