/* Arrows that a program draws for itself: seq_trace records, and calls of et:trace_me. */
#pragma once

#include "core/import/interner.h"
#include "core/model/event.h"

/* `info` is {Kind, Serial, From, To, Message}. A send or a print becomes an arrow; a receive repeats its
 * send. */
void bl_arrow_read_seq_trace(BlInterner *interner, BlTerm label, BlTerm info, BlEvent *event);

/* `call` is {et, Function, Arguments}. */
void bl_arrow_read_et_call(BlInterner *interner, BlTerm call, BlEvent *event);
