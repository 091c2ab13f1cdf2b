#include "ui/inspector/source-panel.h"

#include "ui/inspector/panel.h"
#include "ui/widgets/code-view.h"

enum { HEIGHT = 200 };

/* Only once the view has its size. */
static gboolean scroll_to_cursor(gpointer view) {
  gtk_text_view_scroll_to_mark(view, gtk_text_buffer_get_insert(gtk_text_view_get_buffer(view)), 0, TRUE, 0,
                               0.15);
  return G_SOURCE_REMOVE;
}

static GtkWidget *new_view(const BlSource *source) {
  GtkTextView *view = bl_code_view_new(source->path, source->text);
  GtkTextBuffer *buffer = gtk_text_view_get_buffer(view);
  g_object_set(view, "editable", FALSE, "show-line-numbers", TRUE, "highlight-current-line", source->line > 0,
               NULL);
  GtkWidget *scroller = g_object_new(GTK_TYPE_SCROLLED_WINDOW, "child", view, "height-request", HEIGHT,
                                     "has-frame", TRUE, NULL);
  GtkTextIter start;
  gtk_text_buffer_get_iter_at_line(buffer, &start, MAX(source->line - 1, 0));
  gtk_text_buffer_place_cursor(buffer, &start);
  g_idle_add_full(G_PRIORITY_LOW, scroll_to_cursor, g_object_ref(view), g_object_unref);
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
  bl_panel_add_action(panel, folder ? "Choose another folder…" : "Choose a source folder…",
                      "win.choose-source-folder");
}
