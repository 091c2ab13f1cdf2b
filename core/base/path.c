#include "core/base/path.h"

#include <stdbool.h>
#include <stdlib.h>

char *bl_path_dup_absolute(const char *path) {
  g_autofree char *folder = g_path_get_dirname(path);
  g_autofree char *name = g_path_get_basename(path);
  bool is_folder = g_str_has_suffix(path, G_DIR_SEPARATOR_S);
  g_autofree char *real = realpath(is_folder ? path : folder, NULL);
  if (real)
    return g_canonicalize_filename(is_folder ? "." : name, real);
  g_autofree char *current = g_get_current_dir();
  return g_path_is_absolute(path) ? g_strdup(path) : g_build_filename(current, path, NULL);
}

GFile *bl_path_new_file(const char *path) {
  g_autofree char *absolute = bl_path_dup_absolute(path);
  return g_file_new_for_path(absolute);
}
