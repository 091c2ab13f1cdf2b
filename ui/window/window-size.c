#include "ui/window/window-size.h"

enum { SMALLEST = 300, LARGEST = 16384, USUAL_WIDTH = 1500, USUAL_HEIGHT = 880 };

#define GROUP "window"

static char *dup_path(void) {
  return g_build_filename(g_get_user_config_dir(), "beamline", "window.ini", NULL);
}

static gboolean save(GtkWindow *window) {
  int width = 0;
  int height = 0;
  gtk_window_get_default_size(window, &width, &height);
  g_autoptr(GKeyFile) file = g_key_file_new();
  g_key_file_set_integer(file, GROUP, "width", width);
  g_key_file_set_integer(file, GROUP, "height", height);
  g_key_file_set_boolean(file, GROUP, "maximized", gtk_window_is_maximized(window));
  g_autofree char *path = dup_path();
  g_autofree char *folder = g_path_get_dirname(path);
  g_mkdir_with_parents(folder, 0700);
  g_key_file_save_to_file(file, path, NULL); /* Not being able to is no reason to stay open. */
  return FALSE;
}

static int read_size(GKeyFile *file, const char *key, int usual, int room) {
  int size = g_key_file_get_integer(file, GROUP, key, NULL);
  return MIN(size >= SMALLEST ? size : usual, room);
}

void bl_window_size_remember(GtkWindow *window) {
  g_autofree char *path = dup_path();
  g_autoptr(GKeyFile) file = g_key_file_new();
  g_key_file_load_from_file(file, path, G_KEY_FILE_NONE, NULL);
  GdkRectangle screen = {0, 0, LARGEST, LARGEST};
  g_autoptr(GdkMonitor) monitor =
      g_list_model_get_item(gdk_display_get_monitors(gdk_display_get_default()), 0);
  if (monitor)
    gdk_monitor_get_geometry(monitor, &screen);
  gtk_window_set_default_size(window, read_size(file, "width", USUAL_WIDTH, screen.width),
                              read_size(file, "height", USUAL_HEIGHT, screen.height));
  if (g_key_file_get_boolean(file, GROUP, "maximized", NULL))
    gtk_window_maximize(window);
  g_signal_connect(window, "close-request", G_CALLBACK(save), NULL);
}
