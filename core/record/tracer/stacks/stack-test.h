/* The sampler's self-test, which fills in the stack layout. beamline_sampler.erl drives it, with a process of
 * its own as the subject. */
#pragma once

#include "core/record/tracer/state.h"

/* test_stacks(Step), where the steps are these, in order. All but the last give true or false.
 *
 *   {running, ProcessBytes}   called by the subject
 *   {waiting, Function}       while it waits in the function of this name
 *   {signal, Rate}            called by the subject: installs the handler, takes a sample, and gives the
 * names of its frames' functions
 */
Term stack_test_step(ErlNifEnv *env, int argc, const Term argv[]);
