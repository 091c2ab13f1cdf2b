/* Whether events are being kept: from when the agent says so, or while any process is inside the function
 * that the recording is around. */
#pragma once

#include "core/record/tracer/writer.h"

/* A traced tail call keeps its frame, so a function that loops for ever would grow its stack for ever. */
enum { STACK_BYTES_PER_CALL = 48 };

typedef enum { GATE_NOT_YET_OPEN, GATE_OPEN, GATE_CLOSED } GateState;

extern _Atomic GateState gate_state;

bool gate_start(void);
void gate_release(void);

/* The call itself is traced just before it is entered. */
void gate_open_for(Writer *writer, Term pid);

void gate_enter(Writer *writer, Term pid);

/* A process that is killed leaves all its calls at once, with no return. */
void gate_leave(Writer *writer, Term pid, bool has_exited);
