#include "ui/widgets/code-view.h"

#include <adwaita.h>

static void follow_theme(GtkSourceBuffer *buffer) {
  bool is_dark = adw_style_manager_get_dark(adw_style_manager_get_default());
  gtk_source_buffer_set_style_scheme(
      buffer, gtk_source_style_scheme_manager_get_scheme(gtk_source_style_scheme_manager_get_default(),
                                                         is_dark ? "Adwaita-dark" : "Adwaita"));
}

/* Older releases of GtkSourceView have no Elixir, whose comments, strings and blocks look like Ruby's. */
static GtkSourceLanguage *language_of(const char *file_name) {
  GtkSourceLanguageManager *manager = gtk_source_language_manager_get_default();
  GtkSourceLanguage *language = gtk_source_language_manager_guess_language(manager, file_name, NULL);
  return language ? language : gtk_source_language_manager_get_language(manager, "ruby");
}

static gboolean highlight(gpointer buffer) {
  gtk_source_buffer_set_language(buffer, language_of(g_object_get_data(buffer, "file-name")));
  return G_SOURCE_REMOVE;
}

GtkTextView *bl_code_view_new(const char *file_name, const char *text) {
  g_autoptr(GtkSourceBuffer) buffer =
      g_object_new(GTK_SOURCE_TYPE_BUFFER, "highlight-matching-brackets", FALSE, "text", text, NULL);
  /* Loading a language is slow, so it waits until the text has been drawn. */
  g_object_set_data_full(G_OBJECT(buffer), "file-name", g_strdup(file_name), g_free);
  g_idle_add_full(G_PRIORITY_LOW, highlight, g_object_ref(buffer), g_object_unref);
  follow_theme(buffer);
  g_signal_connect_object(adw_style_manager_get_default(), "notify::dark", G_CALLBACK(follow_theme), buffer,
                          G_CONNECT_SWAPPED);
  GtkTextView *view = g_object_new(GTK_SOURCE_TYPE_VIEW, "buffer", buffer, "monospace", TRUE, NULL);
  gtk_widget_add_css_class(GTK_WIDGET(view), "source");
  return view;
}
