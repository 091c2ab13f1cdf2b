/* The processes that were there before the recording, and whose entry points are in their dictionaries.
 * Asking for those would wake them, so each is read when its process next runs by itself. */
#pragma once

#include "core/record/tracer/layout.h"
#include "core/record/tracer/writer.h"

bool existing_start(void);
void existing_release(void);

void existing_await(Term pid);
bool existing_is_awaited(Term pid);

/* At each `in`. For an awaited process it sends the agent {described, {Pid, InitialCall, Location}},
 * or {ran, Pid} if the agent has to ask after all. */
void existing_see_run(Writer *writer, Term pid, Process process, Term location);
