#pragma once

#include "core/store/tracks/stream.h"

/* For each node, in words: a process's heap after a change, and the sum of all its processes' heaps. */
extern const BlStream bl_heaps_stream;
enum { BL_HEAPS_PROCESS, BL_HEAPS_WORDS, BL_HEAPS_SUM, BL_HEAPS_COLUMNS };
