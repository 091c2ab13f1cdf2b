/* Where an export goes: a file that appears only when it is whole, or standard output for "-". */
#pragma once

#include "core/base/staged-file.h"

#include <stdio.h>

typedef struct {
  FILE *stream;
  BlStagedFile *file; /* NULL for standard output */
} BlOutput;

BlOutput *bl_output_open(const char *path, GError **error);
bool bl_output_commit(BlOutput *output, GError **error);
void bl_output_free(BlOutput *output);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BlOutput, bl_output_free)

/* Whether the path ends in `.extension`, in any letter case. */
bool bl_path_has_extension(const char *path, const char *extension);
