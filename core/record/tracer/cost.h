/* What the library costs each scheduler, for the agent's budget. */
#pragma once

#include "core/record/tracer/writer.h"

/* At the end of a callback, whose start is the writer's time. */
void cost_count(Writer *writer, CostKind kind);

/* {Events, Spans, Stacks}: the nanoseconds that each has taken since the last call, of the scheduler that it
 * took most from. */
Term cost_take(ErlNifEnv *env, int argc, const Term argv[]);
