/* Short labels for terms, made only of atoms and shape. Numbers, text and binaries are users' data
 * and never reach a label. */
#pragma once

#include "core/term/term.h"

/* "{badmatch,_}", "normal" */
void bl_label_term(GString *label, BlTerm term);

/* As bl_label_term(), but an error with its stack keeps its kind: "{'Elixir.KeyError',_}", "{<<…>>,_}". */
void bl_label_reason(GString *label, BlTerm reason);

/* As bl_label_term(), but knows OTP's idioms: "call reserve/2", "reply", "'DOWN'". */
void bl_label_message(GString *label, BlTerm message);
