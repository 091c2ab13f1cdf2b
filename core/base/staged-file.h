/* An output that is written beside its target and renamed when it is whole, so that a failure or a
 * cancel leaves what was there before. */
#pragma once

#include <glib.h>
#include <stdbool.h>

#define BL_STAGED_SUFFIX ".partial"

typedef struct {
  char *target;
  char *path; /* where to write; NULL once committed */
  int descriptor;
  bool is_database; /* The journals of the one that it replaces go with that. */
  char *entry;      /* by which bl_staged_files_sweep() finds it; NULL if that could not be noted */
} BlStagedFile;

/* Removes those that a program left when it was killed, wherever they are. */
void bl_staged_files_sweep(void);

BlStagedFile *bl_staged_file_new(const char *target, GError **error);
bool bl_staged_file_commit(BlStagedFile *file, GError **error);

/* Removes the file unless it was committed. */
void bl_staged_file_free(BlStagedFile *file);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BlStagedFile, bl_staged_file_free)
