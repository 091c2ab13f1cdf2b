#include "ui/dialogs/gateways.h"

#include "ui/widgets/look.h"

enum { MOST_REMEMBERED = 10 };

/* It has a line for each, the latest first. */
static char *dup_path(void) {
  return g_build_filename(g_get_user_state_dir(), "beamline", "gateways", NULL);
}

static GStrv dup_remembered(void) {
  g_autofree char *path = dup_path();
  g_autofree char *text = NULL;
  g_autofree char *valid =
      g_file_get_contents(path, &text, NULL, NULL) ? g_utf8_make_valid(text, -1) : g_strdup("");
  return g_strsplit(g_strstrip(valid), "\n", -1);
}

void bl_gateways_remember(char **gateways) {
  if (!gateways)
    return;
  g_auto(GStrv) earlier = dup_remembered();
  g_autofree char *latest = g_strjoinv(";", gateways);
  g_autoptr(GString) text = g_string_new(latest);
  for (int i = 0; earlier[i] && i + 1 < MOST_REMEMBERED; i++)
    if (!g_str_equal(earlier[i], latest))
      g_string_append_printf(text, "\n%s", earlier[i]);
  g_autofree char *path = dup_path();
  g_autofree char *folder = g_path_get_dirname(path);
  g_mkdir_with_parents(folder, 0700);
  g_file_set_contents_full(path, text->str, (gssize)text->len, G_FILE_SET_CONTENTS_CONSISTENT, 0600, NULL);
}

static void choose(GtkButton *button, GtkEditable *row) {
  gtk_editable_set_text(row, gtk_button_get_label(button));
  gtk_popover_popdown(GTK_POPOVER(gtk_widget_get_ancestor(GTK_WIDGET(button), GTK_TYPE_POPOVER)));
}

void bl_gateways_offer(AdwEntryRow *row) {
  g_auto(GStrv) remembered = dup_remembered();
  if (!remembered[0])
    return;
  GtkWidget *list = gtk_box_new(GTK_ORIENTATION_VERTICAL, 0);
  for (int i = 0; remembered[i] && i < MOST_REMEMBERED; i++) {
    GtkWidget *button = g_object_new(GTK_TYPE_BUTTON, "label", remembered[i], "has-frame", FALSE, NULL);
    g_signal_connect(button, "clicked", G_CALLBACK(choose), row);
    gtk_box_append(GTK_BOX(list), button);
  }
  GtkWidget *menu =
      g_object_new(GTK_TYPE_MENU_BUTTON, "icon-name", "document-open-recent-symbolic", "has-frame", FALSE,
                   "valign", GTK_ALIGN_CENTER, "tooltip-text", "Earlier targets", "popover",
                   g_object_new(GTK_TYPE_POPOVER, "child", list, NULL), NULL);
  bl_look_set_accessible_label(menu, "Earlier targets");
  adw_entry_row_add_suffix(row, menu);
}
