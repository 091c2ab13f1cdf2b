/* A process's label is what the program asks it to be called. Unlike any other term, it is kept with its
 * values. */
#pragma once

#include "core/term/term.h"

enum { BL_LONGEST_PROCESS_LABEL = 100 };

/* As it was written, and cut to so many characters. A text or an atom by itself has no quotes, and a term
 * with an Elixir module in it is spelled as in Elixir. A queue of RabbitMQ's is "queue NAME". */
char *bl_process_label_dup(BlTerm label);

/* Whether a child's id says anything, as one with an atom in it does. */
bool bl_child_id_is_a_name(BlTerm id);
