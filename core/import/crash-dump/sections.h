/* The lines of a crash dump, which can be gigabytes, in little memory. They need not be UTF-8, and a long one
 * is cut. A line that starts with "=" begins a section. */
#pragma once

#include "core/import/importer.h"

typedef struct BlSections BlSections;

BlSections *bl_sections_new(const BlImport *import);
void bl_sections_free(BlSections *sections);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BlSections, bl_sections_free)

/* Passes over what is left of a section, and gives the next one's first line without its "=". */
char *bl_sections_next(BlSections *sections);

/* NULL at the section's end. The caller may change a line, until the next call. A last line with no line
 * break may be cut anywhere, so it is left out. */
char *bl_sections_next_line(BlSections *sections);
