/* Who used one function, and how long its calls took. Both read every call of the query's processes. */
#pragma once

#include "core/analysis/latency.h"
#include "core/features/code/stack-weights.h"

typedef struct {
  uint32_t process;
  BlWeights weights;
} BlFunctionUse;

/* BlFunctionUse, the largest total first. */
GArray *bl_function_find_uses(BlReader *reader, const BlProfileQuery *query, uint32_t function);

/* Wall time from call to return, of the recorded calls that ended in the range. A tail call ends its caller.
 */
BlLatency bl_function_find_latency(BlReader *reader, const BlProfileQuery *query, uint32_t function);
