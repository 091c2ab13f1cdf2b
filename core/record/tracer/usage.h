/* What the VM's OS process uses. Erlang could read that from /proc, but each file would wake a dirty
 * scheduler, which then spins for a while. */
#pragma once

#include "core/record/tracer/state.h"

Term usage_cpu_ns(ErlNifEnv *env, int argc, const Term argv[]);

/* 0 if it is not known. */
Term usage_resident_bytes(ErlNifEnv *env, int argc, const Term argv[]);
