/* Reads a term as the shell prints it, and appends it in the external format. A printed pid does not name its
 * node, so a local one is of nonode@nohost and any other of a node that is named by its number. A printed fun
 * or binary gives a binary of its text. */
#pragma once

#include <glib.h>

/* Each gives where the text goes on, or NULL if it is no such thing. They pass over blanks before it. */
const char *bl_scan_term(const char *text, GByteArray *bytes);

/* "m:f(1,2)" gives {m,f,[1,2]}, and "m:f/2" gives {m,f,2}. */
const char *bl_scan_call(const char *text, GByteArray *bytes);
