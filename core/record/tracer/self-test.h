/* Fills in the layout. beamline_layout.erl drives this, with a process that it puts into known states. */
#pragma once

#include "core/record/tracer/state.h"

/* test_layout(Step), where a step is one of these, and `begin` comes first:
 *
 *   {begin, ProcessBytes}              called by that process, whose structure is at least so large
 *   {state, running | waiting | suspended, IsHighPriority}
 *   {heaps, YoungWords, OldWords}
 *   {dictionary, Key, Count}
 *   {keys, Count}                      twice, when its dictionary has every Key among so many
 *   {binaries, [{Binary, Size}]}
 *   {literals, Bytes, First, Others, NotLiteral}
 *   end                                gives the names of what was confirmed
 */
Term self_test_step(ErlNifEnv *env, int argc, const Term argv[]);
