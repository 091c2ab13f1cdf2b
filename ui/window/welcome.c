#include "ui/window/welcome.h"

#include "core/base/error.h"
#include "core/base/path.h"
#include "core/load/recovery.h"

#include <adwaita.h>
#include <string.h>

enum { RECENT_SHOWN = 5 };

#define RECENT_GROUP "beamline"

static GtkWidget *new_file_row(const char *path) {
  g_autofree char *name = g_filename_display_basename(path);
  g_autofree char *folder = g_path_get_dirname(path);
  g_autofree char *place = g_filename_display_name(folder);
  g_autofree char *title = g_markup_escape_text(name, -1);
  g_autofree char *subtitle = g_markup_escape_text(place, -1);
  return g_object_new(ADW_TYPE_ACTION_ROW, "title", title, "subtitle", subtitle, "title-lines", 1,
                      "subtitle-lines", 1, NULL);
}

static GtkWidget *new_recent_row(const char *path) {
  GtkWidget *row = new_file_row(path);
  const char *const paths[] = {path, NULL};
  g_object_set(row, "activatable", TRUE, "action-target", g_variant_new_bytestring_array(paths, -1),
               "action-name", "win.open-paths", NULL);
  return row;
}

static void list_unsaved_recordings(AdwPreferencesGroup *group) {
  g_auto(GStrv) targets = bl_recovery_list();
  for (char **target = targets; *target; target++) {
    AdwActionRow *row = ADW_ACTION_ROW(new_file_row(*target));
    GtkWidget *button =
        g_object_new(GTK_TYPE_BUTTON, "label", "Recover", "valign", GTK_ALIGN_CENTER, "action-target",
                     g_variant_new_bytestring(*target), "action-name", "win.recover", NULL);
    adw_action_row_add_suffix(row, button);
    adw_action_row_set_activatable_widget(row, button);
    adw_preferences_group_add(group, GTK_WIDGET(row));
  }
  gtk_widget_set_visible(GTK_WIDGET(group), *targets != NULL);
}

static int compare_newest_first(gconstpointer a, gconstpointer b) {
  return g_date_time_compare(gtk_recent_info_get_modified((GtkRecentInfo *)b),
                             gtk_recent_info_get_modified((GtkRecentInfo *)a));
}

static void list_recent_files(AdwPreferencesGroup *group) {
  GList *items =
      g_list_sort(gtk_recent_manager_get_items(gtk_recent_manager_get_default()), compare_newest_first);
  int shown = 0;
  for (GList *item = items; item && shown < RECENT_SHOWN; item = item->next) {
    g_autofree char *path = g_filename_from_uri(gtk_recent_info_get_uri(item->data), NULL, NULL);
    if (path && gtk_recent_info_has_group(item->data, RECENT_GROUP) && gtk_recent_info_exists(item->data)) {
      adw_preferences_group_add(group, new_recent_row(path));
      shown++;
    }
  }
  gtk_widget_set_visible(GTK_WIDGET(group), shown > 0);
  g_list_free_full(items, (GDestroyNotify)gtk_recent_info_unref);
}

GtkWidget *bl_welcome_new(void) {
  g_autoptr(GtkBuilder) builder = gtk_builder_new_from_resource("/org/beamline/Beamline/ui/welcome.ui");
  list_unsaved_recordings(ADW_PREFERENCES_GROUP(gtk_builder_get_object(builder, "unsaved")));
  list_recent_files(ADW_PREFERENCES_GROUP(gtk_builder_get_object(builder, "recent")));
  return g_object_new(ADW_TYPE_BIN, "child", gtk_builder_get_object(builder, "welcome"), NULL);
}

void bl_welcome_remember(const char *path) {
  g_autofree char *absolute = bl_path_dup_absolute(path);
  g_autofree char *uri = g_filename_to_uri(absolute, NULL, NULL);
  char *groups[] = {RECENT_GROUP, NULL};
  GtkRecentData data = {.mime_type = g_str_has_suffix(path, ".beamline") ? "application/x-beamline-workspace"
                                                                         : "application/octet-stream",
                        .app_name = "Beamline",
                        .app_exec = "beamline %f",
                        .groups = groups};
  gtk_recent_manager_add_full(gtk_recent_manager_get_default(), uri, &data);
}

char *bl_welcome_unpack_sample(const char *name, GError **error) {
  g_autofree char *resource = g_strconcat("/org/beamline/Beamline/samples/", name, NULL);
  g_autoptr(GBytes) bytes = strchr(name, '/') ? NULL : g_resources_lookup_data(resource, 0, NULL);
  if (!bytes) {
    bl_fail(error, BL_ERROR_INPUT, "There is no sample “%s”.", name);
    return NULL;
  }
  g_autofree char *folder = g_build_filename(g_get_user_cache_dir(), "beamline", "samples", NULL);
  g_autofree char *path = g_build_filename(folder, name, NULL);
  gsize size = 0;
  const char *content = g_bytes_get_data(bytes, &size);
  g_mkdir_with_parents(folder, 0700);
  bool is_written =
      g_file_set_contents_full(path, content, (gssize)size, G_FILE_SET_CONTENTS_CONSISTENT, 0600, error);
  return is_written ? g_steal_pointer(&path) : NULL;
}
