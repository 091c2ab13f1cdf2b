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

/* Text that wraps to whatever width it is given. It is not markup. */
GtkWidget *bl_look_new_paragraph(const char *text, const char *css_class);

void bl_look_empty(GtkBox *box);

/* False for a button that the page does not have. */
static inline bool bl_look_is_ticked(GtkCheckButton *button) {
  return button && gtk_check_button_get_active(button);
}

/* The bar of controls at the foot of a page. */
GtkBox *bl_look_new_controls(void);

GtkWidget *bl_look_above_controls(GtkWidget *body, GtkBox *controls);

/* Both call back with the owner first. `tooltip` may be NULL. */
GtkWidget *bl_look_add_button(GtkBox *box, const char *mnemonic, const char *tooltip, GCallback click,
                              gpointer owner);
void bl_look_add_keys(GtkWidget *widget, GCallback press, gpointer owner);
