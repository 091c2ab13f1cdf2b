/* A file beside the output that holds what comes in, until the workspace has been saved. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

typedef struct {
  FILE *file;
  int64_t size;
  int64_t synced_size;
  int failure; /* the errno of the first write that failed, after which it takes no more */
  char *path;  /* NULL for one with no name */
  char *link;  /* by which it is found after a kill */
} BlSpool;

/* Where the spools of one recording go. */
typedef struct {
  char *target;
  unsigned next_number;
} BlSpoolNames;

/* They start clear of any that an earlier recording has left. */
BlSpoolNames bl_spool_names_new(const char *target);
void bl_spool_names_clear(BlSpoolNames *names);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(BlSpoolNames, bl_spool_names_clear)

/* As TARGET.N.spool, so that it outlives a kill. */
bool bl_spool_open(BlSpool *spool, BlSpoolNames *names, GError **error);

/* With no name, for what can be made again. */
bool bl_spool_open_scratch(BlSpool *spool, const char *folder, GError **error);

/* Removes the file, unless it was kept. */
void bl_spool_close(BlSpool *spool);

/* Better to find a folder that cannot be written before a recording than after it. */
bool bl_spool_try_folder(const char *folder, GError **error);

void bl_spool_write(BlSpool *spool, const void *bytes, size_t size);

/* Hands what was written to the kernel, and has another thread wait for the disk. */
void bl_spool_sync(BlSpool *spool);

/* Flushes it. The path holds until it is closed. */
char *bl_spool_dup_path(BlSpool *spool);

/* For the workspace of this many nodes' spools. */
char *bl_spool_dup_title(const char *first_name, guint count);

/* Leaves the file when it is closed. */
void bl_spool_keep(BlSpool *spool);

/* Adds to the message of a failure to save that the spools were kept. `error` may be NULL. */
void bl_spool_tell_kept(GError **error, const char *target);
