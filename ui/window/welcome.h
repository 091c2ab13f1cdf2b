/* The page that shows while nothing is open: Open, the samples and the recent files. */
#pragma once

#include <gtk/gtk.h>

GtkWidget *bl_welcome_new(void);

/* Adds a file or folder to the recent ones. */
void bl_welcome_remember(const char *path);

/* The samples are inside the program. This puts one where it can be opened like any file. */
char *bl_welcome_unpack_sample(const char *name, GError **error);
