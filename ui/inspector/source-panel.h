/* The inspector's section that shows a function's source, or asks for a folder to find it in. */
#pragma once

#include "core/features/code/source.h"

#include <gtk/gtk.h>

/* `folder` and `source` may be NULL. */
void bl_panel_add_source(GtkBox *panel, const char *folder, const BlSource *source);
