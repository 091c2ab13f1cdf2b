/* Files that a kill would leave behind. Each has a link in the user's state folder, and its writer holds a
 * lock on it. So a later run finds them wherever they are, and can tell which still have a writer. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* Locks the file and notes it. Gives the link, to be removed with the file; NULL if it could not be noted. */
char *bl_leftover_note(const char *kind, const char *path, int descriptor);

/* The files of that kind whose writer has gone, sorted. */
GStrv bl_leftovers_list(const char *kind);

bool bl_leftover_has_writer(const char *path);
