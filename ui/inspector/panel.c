#include "ui/inspector/panel.h"

#include "core/base/units.h"
#include "ui/inspector/call-charts.h"
#include "ui/widgets/look.h"

GtkWidget *bl_panel_new(void) {
  GtkWidget *panel = gtk_box_new(GTK_ORIENTATION_VERTICAL, 3);
  gtk_widget_add_css_class(panel, "inspection");
  return panel;
}

void bl_panel_add_text(GtkBox *panel, const char *css_class, const char *text) {
  gtk_box_append(panel, bl_look_new_paragraph(text, css_class));
}

void bl_panel_add_action(GtkBox *panel, const char *label, const char *detailed_action) {
  GtkWidget *button = g_object_new(GTK_TYPE_BUTTON, "label", label, "halign", GTK_ALIGN_START, NULL);
  gtk_actionable_set_detailed_action_name(GTK_ACTIONABLE(button), detailed_action);
  gtk_widget_set_css_classes(button, (const char *[]){"flat", "link-like", NULL});
  gtk_box_append(panel, button);
}

GtkWidget *bl_panel_add_row(GtkBox *panel, const char *name, GtkWidget *value) {
  GtkWidget *row = gtk_box_new(GTK_ORIENTATION_HORIZONTAL, 10);
  GtkWidget *label = g_object_new(GTK_TYPE_LABEL, "label", name, "xalign", 0.0, NULL);
  gtk_widget_add_css_class(label, "dim-label");
  gtk_widget_add_css_class(value, "numeric");
  g_object_set(value, "hexpand", TRUE, "xalign", 1.0, "ellipsize", PANGO_ELLIPSIZE_END, "max-width-chars", 1,
               NULL);
  gtk_box_append(GTK_BOX(row), label);
  gtk_box_append(GTK_BOX(row), value);
  gtk_box_append(panel, row);
  return row;
}

GtkWidget *bl_panel_add_fact(GtkBox *panel, const char *name, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  g_autofree char *text = g_strdup_vprintf(format, arguments);
  va_end(arguments);
  GtkWidget *row = bl_panel_add_row(panel, name, gtk_label_new(text));
  bl_look_set_tooltip(row, text);
  return row;
}

void bl_panel_add_rest(GtkBox *panel, int64_t shown, int64_t all, const char *where) {
  g_autofree char *text =
      g_strdup_printf("Showing %s of %s%s", bl_format_count(shown).text, bl_format_count(all).text, where);
  if (shown < all)
    bl_panel_add_text(panel, "remark", text);
}

void bl_panel_add_link(GtkBox *panel, GtkLabel *link, const char *figures) {
  GtkWidget *row = gtk_box_new(GTK_ORIENTATION_HORIZONTAL, 10);
  g_object_set(link, "hexpand", TRUE, "max-width-chars", 1, NULL);
  gtk_box_append(GTK_BOX(row), GTK_WIDGET(link));
  gtk_box_append(GTK_BOX(row), gtk_label_new(figures));
  gtk_box_append(panel, row);
}

void bl_panel_add_latency(GtkBox *panel, const BlLatency *latency) {
  g_autofree char *figures =
      g_strdup_printf("p50 %s · p90 %s\np99 %s · longest %s", bl_format_duration(latency->p50_ns).text,
                      bl_format_duration(latency->p90_ns).text, bl_format_duration(latency->p99_ns).text,
                      bl_format_duration(latency->max_ns).text);
  bl_panel_add_text(panel, "remark", figures);
  gtk_box_append(panel, bl_latency_histogram_new(latency));
}
