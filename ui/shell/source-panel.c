#include "ui/shell/source-panel.h"

#include "ui/shell/panel.h"

#include <adwaita.h>
#include <gtksourceview/gtksource.h>

enum { HEIGHT = 320 };

static void follow_theme(GtkSourceBuffer *buffer) {
  bool is_dark = adw_style_manager_get_dark(adw_style_manager_get_default());
  gtk_source_buffer_set_style_scheme(
      buffer, gtk_source_style_scheme_manager_get_scheme(gtk_source_style_scheme_manager_get_default(),
                                                         is_dark ? "Adwaita-dark" : "Adwaita"));
}

/* Older releases of GtkSourceView have no Elixir, whose comments, strings and blocks look like Ruby's. */
static GtkSourceLanguage *language_of(const BlSource *source) {
  GtkSourceLanguageManager *manager = gtk_source_language_manager_get_default();
  GtkSourceLanguage *language = gtk_source_language_manager_guess_language(manager, source->path, NULL);
  return language ? language : gtk_source_language_manager_get_language(manager, "ruby");
}

static GtkWidget *new_view(const BlSource *source) {
  gtk_source_init();
  g_autoptr(GtkSourceBuffer) buffer =
      g_object_new(GTK_SOURCE_TYPE_BUFFER, "language", language_of(source), "enable-undo", FALSE,
                   "highlight-matching-brackets", FALSE, "text", source->text, NULL);
  follow_theme(buffer);
  g_signal_connect_object(adw_style_manager_get_default(), "notify::dark", G_CALLBACK(follow_theme), buffer,
                          G_CONNECT_SWAPPED);
  GtkTextView *view =
      g_object_new(GTK_SOURCE_TYPE_VIEW, "buffer", buffer, "editable", FALSE, "monospace", TRUE,
                   "show-line-numbers", TRUE, "highlight-current-line", source->line > 0, NULL);
  gtk_widget_add_css_class(GTK_WIDGET(view), "source");
  GtkWidget *scroller = g_object_new(GTK_TYPE_SCROLLED_WINDOW, "child", view, "height-request", HEIGHT,
                                     "has-frame", TRUE, NULL);
  GtkTextIter start;
  gtk_text_buffer_get_iter_at_line(GTK_TEXT_BUFFER(buffer), &start, MAX(source->line - 1, 0));
  gtk_text_buffer_place_cursor(GTK_TEXT_BUFFER(buffer), &start);
  gtk_text_view_scroll_to_mark(view, gtk_text_buffer_get_insert(GTK_TEXT_BUFFER(buffer)), 0, TRUE, 0, 0.15);
  return scroller;
}

void bl_panel_add_source(GtkBox *panel, const char *folder, const BlSource *source) {
  bl_panel_add_text(panel, "section", "Source");
  if (source) {
    g_autofree char *name = g_filename_display_basename(source->path);
    g_autofree char *place = source->line ? g_strdup_printf("%s, line %d", name, source->line)
                                          : g_strdup_printf("%s, which does not define it by name", name);
    bl_panel_add_text(panel, "remark", place);
    gtk_box_append(panel, new_view(source));
  } else if (folder) {
    g_autofree char *name = g_filename_display_name(folder);
    g_autofree char *text = g_strdup_printf("Its module is not in %s.", name);
    bl_panel_add_text(panel, "remark", text);
  }
  GtkWidget *button =
      g_object_new(GTK_TYPE_BUTTON, "label", folder ? "Choose another folder…" : "Choose a source folder…",
                   "action-name", "win.choose-source-folder", "halign", GTK_ALIGN_START, NULL);
  gtk_widget_set_css_classes(button, (const char *[]){"flat", "link-like", NULL});
  gtk_box_append(panel, button);
}
