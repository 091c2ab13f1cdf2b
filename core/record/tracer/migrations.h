/* Counts migrations between each two schedulers, in place of an event for each run. */
#pragma once

#include "core/record/tracer/state.h"

bool migrations_start(void);
void migrations_release(void);

void migrations_count(ErlNifEnv *env, Term pid, Term options);

/* [{From, To, Count}] since the last call. */
Term migrations_take(ErlNifEnv *env, int argc, const Term argv[]);
