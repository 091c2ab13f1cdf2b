/* A user's notes on ranges and processes. They are kept in the workspace's own file. Where there is none that
 * can be written, as for traces opened through the cache, they are kept in the user's data folder. All of
 * this blocks on files. */
#pragma once

#include "core/store/workspace.h"

enum { BL_MOST_BOOKMARKS = 1000, BL_LONGEST_NOTE = 4000 };

typedef struct {
  int64_t id;
  BlSpan span; /* starts at BL_UNKNOWN if it is of a process alone */
  char *node;  /* NULL, as the pid is, if it is of a range alone */
  char *pid;
  char *note;
} BlBookmark;

void bl_bookmark_clear(BlBookmark *bookmark);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(BlBookmark, bl_bookmark_clear)

/* BlBookmark, in time order. */
GArray *bl_bookmarks_read(BlWorkspace *workspace, GError **error);

/* One with the id 0 is new, and any other takes the place of the one with its id. */
bool bl_bookmarks_put(BlWorkspace *workspace, const BlBookmark *bookmark, GError **error);
bool bl_bookmarks_remove(BlWorkspace *workspace, int64_t id, GError **error);

/* Makes them the bookmarks of a copy of the workspace. `name` is that file's in messages. */
bool bl_bookmarks_copy(BlWorkspace *workspace, const char *path, const char *name, GError **error);

/* Its id, or 0. */
uint32_t bl_bookmark_find_process(BlReader *reader, const BlBookmark *bookmark);
