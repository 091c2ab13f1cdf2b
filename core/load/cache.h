/* Workspaces of traces that have been opened, in the user's cache folder. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

#define BL_CACHE_LIMIT_BYTES (INT64_C(2) << 30)

/* Where these files' workspace is or will be. Input from a pipe gets a new place each time. */
char *bl_cache_dup_path(const GArray *files, const char *options, bool *is_reusable, GError **error);

/* A place that is no other workspace's. */
char *bl_cache_dup_scratch_path(GError **error);

/* Marks the workspace as just used, and removes the least recently used others down to `limit_bytes`. */
void bl_cache_keep(const char *path, int64_t limit_bytes);
