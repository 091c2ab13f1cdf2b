/* The two callbacks of erl_tracer: which events are wanted, and what is kept of each. */
#pragma once

#include "core/record/tracer/state.h"

/* `dropped_kinds` is a list of atoms. */
void events_prepare(ErlNifEnv *env, Term dropped_kinds);

Term events_enabled(ErlNifEnv *env, int argc, const Term argv[]);
Term events_trace(ErlNifEnv *env, int argc, const Term argv[]);

/* On any thread but a normal scheduler. */
bool events_are_under_way(void);
