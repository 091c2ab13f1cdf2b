/* The files behind what the user named: folders are opened, and a ttb log brings its .ti file along. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct {
  char *path;
  bool is_named;  /* by the user, so it is an error if it cannot be used */
  int64_t size;   /* negative for a pipe */
  char *identity; /* changes whenever its content may have; NULL for a pipe */
} BlListedFile;

/* Since it was listed. */
bool bl_listed_file_has_changed(const BlListedFile *file);

/* An array of BlListedFile, with no file twice. */
GArray *bl_file_list_new(const char *const *paths, GError **error);

/* A short name for the recording: "run.trc", or "a.trc and 2 more". */
char *bl_file_list_dup_title(const char *const *paths);
