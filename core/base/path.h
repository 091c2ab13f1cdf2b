/* File names, resolved as the kernel does it. GLib and GIO take `..` off the text, which names another file
 * when the folder before it is a symbolic link. */
#pragma once

#include <gio/gio.h>

/* The file itself need not exist, and is not followed if it is a link. */
char *bl_path_dup_absolute(const char *path);

GFile *bl_path_new_file(const char *path);
