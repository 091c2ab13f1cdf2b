/* The thread that samples stacks. It names the frames of the schedulers' samples, samples the waits itself,
 * and writes {Pid, cpu | blocked | queued, Nanoseconds, Frames} for each. */
#pragma once

#include "core/record/tracer/state.h"

/* start_sampler({Rate, ProcessLimit, TakesEveryone, Describes}), called by the agent after the self-test. The
 * agent is sent {sampled, Pid} for a process that it has yet to describe or select: those that it awaits if
 * `Describes` is `awaited`, each one if it is `all`, and each one again every few seconds if it is `again`.
 */
Term sampler_start(ErlNifEnv *env, int argc, const Term argv[]);

/* tend_sampler(AtomCount), many times a second. Only a scheduler can read the VM's clock and count its atoms.
 * It gives false once the thread has found that it cannot sample waits. */
Term sampler_tend(ErlNifEnv *env, int argc, const Term argv[]);

/* Unless it takes everyone, it keeps the samples of those that are traced or given to select(Pid). */
Term sampler_select(ErlNifEnv *env, int argc, const Term argv[]);
void sampler_see_traced(Term pid);

/* Some of the processes that have been on a CPU since the last call, the busier the likelier. */
Term sampler_take_busy(ErlNifEnv *env, int argc, const Term argv[]);

void sampler_turn_off(void);
bool sampler_is_at_rest(void);

/* It waits for that if need be. */
void sampler_release(void);
