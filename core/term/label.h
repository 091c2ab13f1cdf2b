/* Short labels for terms, made only of atoms and shape. Numbers, text and binaries are users' data and never
 * reach a label. An atom can be data too, as the cookie is. So a label keeps a bare atom and the first of
 * each tuple, which say what kind of term it is, and no other. */
#pragma once

#include "core/term/term.h"

/* The reasons that OTP and the system give, which an exit reason keeps wherever they stand. Ends with NULL.
 */
extern const char *const bl_standard_reasons[];

/* "{badmatch,_}", "normal" */
void bl_label_term(GString *label, BlTerm term);

/* A name that the program chose, such as a group's. It keeps every atom. */
void bl_label_name(GString *label, BlTerm name);

/* As bl_label_term(), but with the standard reasons, as in "{error,enoent}". An error with its stack keeps
 * its kind: "{'Elixir.KeyError',_}", "{<<…>>,_}". */
void bl_label_reason(GString *label, BlTerm reason);

/* As bl_label_term(), but knows OTP's idioms: "call reserve/2", "reply", "'DOWN'". */
void bl_label_message(GString *label, BlTerm message);

/* bl_label_reason() for a reason as the shell prints it, perhaps cut short, which is how probes give it. */
void bl_label_printed_reason(GString *label, const char *text);
