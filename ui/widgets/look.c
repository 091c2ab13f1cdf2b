#include "ui/widgets/look.h"

#include "core/paint/painter.h"

const BlTheme *bl_look_theme(void) {
  return adw_style_manager_get_dark(adw_style_manager_get_default()) ? &bl_dark_theme : &bl_light_theme;
}

const char *bl_look_font_family(GtkWidget *widget) {
  const PangoFontDescription *font = pango_context_get_font_description(gtk_widget_get_pango_context(widget));
  return g_intern_string(pango_font_description_get_family(font));
}

BlPainter *bl_look_new_painter(GtkWidget *widget, cairo_t *cr) {
  return bl_painter_new(cr, bl_look_theme(), bl_look_font_family(widget), gtk_widget_get_scale_factor(widget),
                        false);
}

void bl_look_follow_theme(GtkWidget *widget) {
  g_signal_connect_object(adw_style_manager_get_default(), "notify::dark", G_CALLBACK(gtk_widget_queue_draw),
                          widget, G_CONNECT_SWAPPED);
}

void bl_look_set_accessible_label(gpointer widget, const char *label) {
  gtk_accessible_update_property(GTK_ACCESSIBLE(widget), GTK_ACCESSIBLE_PROPERTY_LABEL, label, -1);
  gtk_widget_set_name(widget, label);
}

static gboolean show_tooltip(GtkWidget *widget, int x, int y, gboolean by_keyboard, GtkTooltip *tooltip) {
  const char *text = g_object_get_data(G_OBJECT(widget), "tooltip");
  gtk_tooltip_set_text(tooltip, text);
  return text != NULL;
}

void bl_look_set_tooltip(GtkWidget *widget, const char *text) {
  g_object_set_data_full(G_OBJECT(widget), "tooltip", g_strdup(text), g_free);
  if (gtk_widget_get_has_tooltip(widget))
    return;
  gtk_widget_set_has_tooltip(widget, TRUE);
  g_signal_connect(widget, "query-tooltip", G_CALLBACK(show_tooltip), NULL);
}

GtkWidget *bl_look_new_paragraph(const char *text, const char *css_class) {
  /* GTK lays it out at its least width to measure it, and at none would shape each letter by itself. */
  enum { LEAST_CHARACTERS = 18 };
  GtkWidget *label = g_object_new(GTK_TYPE_LABEL, "label", text, "xalign", 0.0, "wrap", TRUE, "wrap-mode",
                                  PANGO_WRAP_WORD_CHAR, "width-chars", LEAST_CHARACTERS, "max-width-chars",
                                  LEAST_CHARACTERS, NULL);
  g_autoptr(PangoAttrList) attributes = bl_text_keep_arities(text);
  gtk_label_set_attributes(GTK_LABEL(label), attributes);
  gtk_widget_add_css_class(label, css_class);
  return label;
}

void bl_look_empty(GtkBox *box) {
  for (GtkWidget *child; (child = gtk_widget_get_first_child(GTK_WIDGET(box)));)
    gtk_box_remove(box, child);
}

GtkBox *bl_look_new_controls(void) {
  GtkWidget *controls = gtk_box_new(GTK_ORIENTATION_HORIZONTAL, 8);
  gtk_widget_add_css_class(controls, "range-controls");
  return GTK_BOX(controls);
}

GtkWidget *bl_look_add_button(GtkBox *box, const char *mnemonic, const char *tooltip, GCallback click,
                              gpointer owner) {
  GtkWidget *button =
      g_object_new(GTK_TYPE_BUTTON, "label", mnemonic, "use-underline", TRUE, "tooltip-text", tooltip, NULL);
  g_signal_connect_swapped(button, "clicked", click, owner);
  gtk_box_append(box, button);
  return button;
}

void bl_look_add_keys(GtkWidget *widget, GCallback press, gpointer owner) {
  GtkEventController *keys = gtk_event_controller_key_new();
  g_signal_connect_swapped(keys, "key-pressed", press, owner);
  gtk_widget_add_controller(widget, keys);
}

GtkWidget *bl_look_above_controls(GtkWidget *body, GtkBox *controls) {
  GtkWidget *box = gtk_box_new(GTK_ORIENTATION_VERTICAL, 0);
  gtk_box_append(GTK_BOX(box), body);
  gtk_box_append(GTK_BOX(box), GTK_WIDGET(controls));
  return box;
}
