/* The cells of the process and port tables. A column is named by the key that it sorts by. */
#pragma once

#include "ui/pages/outline-model.h"

/* A name cell has an expander, which activates "outline.toggle" with the row's position. */
GtkWidget *bl_outline_cell_new(BlSortKey key, BlSession *session);

void bl_outline_cell_show(GtkWidget *cell, BlSortKey key, const BlRecording *recording,
                          const BlOutline *outline, guint position);
