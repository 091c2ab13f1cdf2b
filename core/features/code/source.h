/* Finds where an Erlang or Elixir function is defined, in a folder of sources. */
#pragma once

#include "core/store/catalog/code.h"

typedef struct {
  char *path;
  char *text; /* valid UTF-8 */
  int line;   /* from 1; 0 if the module's file does not seem to define it */
} BlSource;

/* NULL if no file there holds its module. */
BlSource *bl_source_find(const char *folder, const BlCodeFunction *function, GCancellable *cancellable);

/* The current folder if it is a project of Mix, rebar3 or erlang.mk, or has Erlang or Elixir files; else
 * NULL. */
char *bl_source_dup_usual_folder(void);

void bl_source_free(BlSource *source);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BlSource, bl_source_free)
