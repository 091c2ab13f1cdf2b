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

GtkTextView *bl_code_view_new(const char *file_name, const char *text) {
  gtk_source_init();
  g_autoptr(GtkSourceBuffer) buffer = g_object_new(GTK_SOURCE_TYPE_BUFFER, "language", language_of(file_name),
                                                   "highlight-matching-brackets", FALSE, "text", text, NULL);
  follow_theme(buffer);
  g_signal_connect_object(adw_style_manager_get_default(), "notify::dark", G_CALLBACK(follow_theme), buffer,
                          G_CONNECT_SWAPPED);
  GtkTextView *view = g_object_new(GTK_SOURCE_TYPE_VIEW, "buffer", buffer, "monospace", TRUE, NULL);
  gtk_widget_add_css_class(GTK_WIDGET(view), "source");
  return view;
}
