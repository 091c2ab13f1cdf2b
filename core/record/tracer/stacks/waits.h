/* Samples the stacks of the processes that are blocked or in a run queue. It goes through the VM's process
 * table a part at a time, wakes nobody, and needs no trace flag. */
#pragma once

#include "core/record/tracer/stacks/frames.h"

/* `kind` is the atom blocked or queued. The sample stands for the time since that part was last looked at. */
typedef void (*WaitFunc)(Term pid, Term kind, int64_t weight_ns, const Frames *frames);

/* Finds the table, which has `limit` places and holds the Process at `known`. */
bool waits_start(ErlNifEnv *env, uint64_t limit, uintptr_t known);
void waits_release(void);

/* The time until now is not to be sampled. */
void waits_skip(int64_t now_ns);

/* Looks at the next part. False if that is not yet due, since a round starts only every `round_ns`. */
bool waits_step(int64_t now_ns, int64_t round_ns, WaitFunc take);
