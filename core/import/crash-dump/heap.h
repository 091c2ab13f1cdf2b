/* Finds a process's label and its real entry point among the terms of a crash dump. Its dictionary points to
 * lines of its heap, and those to others, which may come much later among the literals or the binaries. No
 * other term is kept. */
#pragma once

#include "core/import/crash-dump/sections.h"
#include "core/term/term.h"

typedef struct BlHeaps BlHeaps;

/* Older dumps have their binaries in hexadecimal. */
BlHeaps *bl_heaps_new(bool has_base64);
void bl_heaps_free(BlHeaps *heaps);

/* Each reads the section that has just begun. A process is any number but 0. */
void bl_heaps_read_dictionary(BlHeaps *heaps, BlSections *sections, uint32_t process);
void bl_heaps_read_heap(BlHeaps *heaps, BlSections *sections, uint32_t process);
void bl_heaps_read_literals(BlHeaps *heaps, BlSections *sections);
void bl_heaps_read_binary(BlHeaps *heaps, BlSections *sections, const char *address);

typedef void (*BlEntryFunc)(uint32_t process, bool is_label, BlTerm value, gpointer data);

/* A part that the dump lacks is the atom '_'. */
void bl_heaps_visit(const BlHeaps *heaps, BlEntryFunc visit, gpointer data);
