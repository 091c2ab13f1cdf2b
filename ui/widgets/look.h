/* Painting in a widget with the desktop's theme, font and scale. */
#pragma once

#include "core/paint/painter.h"

#include <adwaita.h>

const BlTheme *bl_look_theme(void);
const char *bl_look_font_family(GtkWidget *widget); /* interned */
BlPainter *bl_look_new_painter(GtkWidget *widget, cairo_t *cr);

/* Redraws the widget when the desktop turns light or dark. */
void bl_look_follow_theme(GtkWidget *widget);

void bl_look_set_accessible_label(gpointer widget, const char *label);

/* For widgets that change often: GTK's own setter asks the display where the pointer is, each time. */
void bl_look_set_tooltip(GtkWidget *widget, const char *text);
