/* The figures of functions that were counted one by one, with no stacks. */
#pragma once

#include "core/import/stacks/stack-file.h"

/* What is negative is not known. */
void bl_flat_add(BlStackFile *file, uint32_t profile, uint32_t process, uint32_t function, double calls,
                 double own);

/* The second table of one kind is "call times 2". */
uint32_t bl_flat_profile(BlStackFile *file, const char *name, guint number, BlUnit unit);
