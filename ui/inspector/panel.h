/* The pieces that the inspector's panels are made of. */
#pragma once

#include "core/analysis/latency.h"

#include <gtk/gtk.h>

GtkWidget *bl_panel_new(void);

void bl_panel_add_text(GtkBox *panel, const char *css_class, const char *text);

/* A button that looks like a link. */
void bl_panel_add_action(GtkBox *panel, const char *label, const char *detailed_action);

/* Both return the row. */
GtkWidget *bl_panel_add_row(GtkBox *panel, const char *name, GtkWidget *value);
GtkWidget *bl_panel_add_fact(GtkBox *panel, const char *name, const char *format, ...) G_GNUC_PRINTF(3, 4);

/* Says so if a list was cut. `where` ends the sentence. */
void bl_panel_add_rest(GtkBox *panel, int64_t shown, int64_t all, const char *where);

void bl_panel_add_link(GtkBox *panel, GtkLabel *link, const char *figures);
void bl_panel_add_latency(GtkBox *panel, const BlLatency *latency);
