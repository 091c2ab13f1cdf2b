/* A file with no name, beside the output, that holds what comes in until the recording has stopped. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

typedef struct {
  FILE *file;
  int64_t size;
  int failure; /* the errno of the first write that failed, after which it takes no more */
} BlSpool;

bool bl_spool_open(BlSpool *spool, const char *folder, GError **error);
void bl_spool_close(BlSpool *spool);
/* Better to find a folder that cannot be written before a recording than after it. */
bool bl_spool_try_folder(const char *folder, GError **error);

void bl_spool_write(BlSpool *spool, const void *bytes, size_t size);

/* Flushes it. The path holds until it is closed. */
char *bl_spool_dup_path(BlSpool *spool);

/* For the workspace of this many nodes' spools. */
char *bl_spool_dup_title(const char *first_name, guint count);

/* Gives it a name, if the file system can without a copy. */
bool bl_spool_keep(BlSpool *spool, const char *path);
