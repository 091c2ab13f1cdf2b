#pragma once

#include "core/store/tracks/stream.h"

/* The values of each logged series. A value holds until the next, and its one column is by bl_real_encode().
 */
extern const BlStream bl_readings_stream;
