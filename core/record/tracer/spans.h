/* The ends of spans, from the calls that mark them: those of telemetry:execute/3, of dyntrace, and of the
 * functions of --span. beamline_spans.erl makes the same events. */
#pragma once

#include "core/record/tracer/writer.h"

void spans_start(ErlNifEnv *env, Term map);

/* `call` is {Module, Function, Arguments}, from a meta pattern. */
void spans_see_call(Writer *writer, Term pid, const Term *call);
void spans_see_entry(Writer *writer, Term pid, const Term *call);

/* `function` is {Module, Function, Arity}. */
void spans_see_return(Writer *writer, Term pid, const Term *function, bool has_raised);
