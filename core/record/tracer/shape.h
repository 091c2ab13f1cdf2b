/* A term's shape: its tuples, pids, ports and references, and the atoms that its label would keep, with a
 * blank in place of everything else. That is all that labels and replies are told by, and it never holds the
 * cookie. beamline_shape.erl gives the same shapes. */
#pragma once

#include "core/record/tracer/writer.h"

void shape_put_term(Writer *writer, Term term);

/* Whether the atom is a cookie, or may be one. */
bool shape_hides(Writer *writer, Term atom);

/* With every atom, as a destination needs. */
void shape_put_name(Writer *writer, Term name);

/* An Elixir exception, before its stack, stands as the name of its module. */
void shape_put_reason(Writer *writer, Term reason);

/* It keeps the name of a behaviour's request, and the job of an Elixir task. */
void shape_put_message(Writer *writer, Term message);

/* {Module, Function, Arguments}, with every element of an argument that is a list. */
void shape_put_note(Writer *writer, Term call);

/* {Module, Function, Arity} */
void shape_put_location(Writer *writer, Term location);

/* The program of a port's command, without its arguments. */
void shape_put_program(Writer *writer, Term command);

/* An atom with this text. */
void shape_put_atom(Writer *writer, const char *prefix, const char *text);
