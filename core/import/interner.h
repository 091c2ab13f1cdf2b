/* Turns terms into definition ids for one thread of one importer. It remembers recent terms by their
 * bytes, so the shared tables are seldom locked. Each function gives 0 for a term of another kind. */
#pragma once

#include "core/model/definitions.h"
#include "core/term/term.h"

typedef struct BlInterner BlInterner;

BlInterner *bl_interner_new(BlDefinitions *definitions, uint32_t source);
void bl_interner_free(BlInterner *interner);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BlInterner, bl_interner_free)

/* Texts. */
uint32_t bl_intern_text(BlInterner *interner, const char *text);
uint32_t bl_intern_atom(BlInterner *interner, BlTerm atom);
uint32_t bl_intern_program(BlInterner *interner, const char *command); /* without its arguments */
uint32_t bl_intern_term_label(BlInterner *interner, BlTerm term);
uint32_t bl_intern_name_label(BlInterner *interner, BlTerm name);
uint32_t bl_intern_process_label(BlInterner *interner, BlTerm label);
uint32_t bl_intern_reason_label(BlInterner *interner, BlTerm reason);
uint32_t bl_intern_message_label(BlInterner *interner, BlTerm message, uint64_t hash); /* of its bytes */

/* What `digest` gives for a message with this hash of its bytes. An interner serves one such function. */
uint64_t bl_intern_digest(BlInterner *interner, BlTerm message, uint64_t hash, uint64_t (*digest)(BlTerm));

/* `event` is a list of atoms or a function. `parts` is a list of atoms and binaries that lies right after it,
 * or has no bytes. */
uint32_t bl_intern_span_name(BlInterner *interner, BlTerm event, BlTerm parts, bool shows_event);

/* Functions. */
uint32_t bl_intern_fun(BlInterner *interner, const BlFun *fun);
uint32_t bl_intern_mfa(BlInterner *interner, BlTerm mfa);
uint32_t bl_intern_function_of(BlInterner *interner, BlTerm module, const char *name, uint32_t arity);

/* A list of functions, from the innermost out. An atom is a frame that is no function. */
uint32_t bl_intern_stack(BlInterner *interner, BlTerm frames);

/* The stack in a process dump: the functions that will be resumed. */
uint32_t bl_intern_dump(BlInterner *interner, const char *dump, size_t size);

/* Addresses. A destination is a pid, a port, a name or {Name, Node}. */
uint32_t bl_intern_pid(BlInterner *interner, BlTerm pid_or_port);
uint32_t bl_intern_destination(BlInterner *interner, BlTerm destination);
uint32_t bl_intern_alias(BlInterner *interner, BlTerm reference);
uint32_t bl_intern_scheduler(BlInterner *interner, uint32_t number);
