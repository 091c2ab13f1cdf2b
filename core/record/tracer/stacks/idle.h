/* Tells a server that waits for work from a process that is blocked in the middle of some. */
#pragma once

#include "core/record/tracer/stacks/frames.h"

/* `env` is the calling thread's. The frames are of a process that waits in a receive. */
bool idle_is_in_own_loop(ErlNifEnv *env, const Frames *frames);
