/* Finds files whose names differ only in a number, as those of a wrap set do, and puts them in the order
 * in which they were written. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct {
  GArray *members;  /* uint32_t: indexes into the names, oldest first */
  bool has_wrapped; /* its numbers are not 0, 1, 2… without a gap, so older files were overwritten */
} BlWrapSet;

/* Returns an array of BlWrapSet, each of two files or more. */
GArray *bl_wrap_sets_find(const char *const *names, uint32_t count);
