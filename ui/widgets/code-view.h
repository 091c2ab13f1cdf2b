/* Highlighted text in the desktop's light or dark. */
#pragma once

#include <gtksourceview/gtksource.h>

/* `file_name` tells the language. */
GtkTextView *bl_code_view_new(const char *file_name, const char *text);
