#pragma once

#include <gtk/gtk.h>

/* Gives the window the size that the last one had, and keeps its own when it closes. */
void bl_window_size_remember(GtkWindow *window);
