/* A term's shape: its tuples, atoms, pids, ports and references, with a blank in place of everything else.
 * That is all that labels, replies and entry points are told by. beamline_shape.erl gives the same shapes. */
#pragma once

#include "core/record/tracer/writer.h"

void shape_put_term(Writer *writer, Term term);

/* An Elixir exception, before its stack, stands as the name of its module. */
void shape_put_reason(Writer *writer, Term reason);

/* It keeps the job of an Elixir task. */
void shape_put_message(Writer *writer, Term message);

/* {Module, Function, Arguments}, with the calls and funs that the arguments hold. */
void shape_put_call(Writer *writer, Term call);

/* {Module, Function, Arguments}, with every element of an argument that is a list. */
void shape_put_note(Writer *writer, Term call);

/* {Module, Function, Arity} */
void shape_put_location(Writer *writer, Term location);

/* The same for every process that is spawned to run the same code. */
uint32_t shape_hash_entry_point(Writer *writer, Term call);
