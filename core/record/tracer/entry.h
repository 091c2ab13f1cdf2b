/* What a spawned process really runs. The wrappers of OTP and Elixir are taken off here, so that none of its
 * arguments leaves the node. beamline_entry.erl does the same. */
#pragma once

#include "core/record/tracer/writer.h"

/* -1 for a list that is improper, or too long to be a function's arguments. */
int count_arguments(ErlNifEnv *env, Term list);

/* Whether it is {Module, Function, Arguments}. */
bool entry_is_call(ErlNifEnv *env, Term term);

/* {Module, Function, Arity}; or for a fun or a behaviour, the shortest call that the importer reads as that.
 */
void entry_put(Writer *writer, Term call);

/* The same for every process that is spawned to run the same code. */
uint32_t entry_hash(Writer *writer, Term call);
