#include "core/base/leftovers.h"

#include "core/base/path.h"

#include <errno.h>
#include <fcntl.h>
#include <glib/gstdio.h>
#include <sys/file.h>
#include <unistd.h>

static char *dup_link_path(const char *kind, const char *name) {
  return g_build_filename(g_get_user_state_dir(), "beamline", kind, name, NULL);
}

char *bl_leftover_note(const char *kind, const char *path, int descriptor) {
  g_autofree char *folder = dup_link_path(kind, NULL);
  g_autofree char *name = g_uuid_string_random();
  g_autofree char *link = dup_link_path(kind, name);
  g_autofree char *absolute = bl_path_dup_absolute(path);
  bool is_noted = flock(descriptor, LOCK_EX | LOCK_NB) == 0 && g_mkdir_with_parents(folder, 0700) == 0 &&
                  symlink(absolute, link) == 0;
  return is_noted ? g_steal_pointer(&link) : NULL;
}

/* It removes a link whose file has gone. */
static bool is_left_over(const char *link, const char *path) {
  int descriptor = open(path, O_RDWR | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
  if (descriptor < 0) {
    if (errno == ENOENT)
      g_unlink(link);
    return false;
  }
  bool is_free = flock(descriptor, LOCK_EX | LOCK_NB) == 0;
  close(descriptor);
  return is_free;
}

bool bl_leftover_has_writer(const char *path) {
  int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  bool is_locked = descriptor >= 0 && flock(descriptor, LOCK_SH | LOCK_NB) != 0 && errno == EWOULDBLOCK;
  if (descriptor >= 0)
    close(descriptor);
  return is_locked;
}

static int compare_paths(gconstpointer a, gconstpointer b) {
  return strcmp(*(char *const *)a, *(char *const *)b);
}

GStrv bl_leftovers_list(const char *kind) {
  GPtrArray *paths = g_ptr_array_new();
  g_autofree char *folder_path = dup_link_path(kind, NULL);
  g_autoptr(GDir) folder = g_dir_open(folder_path, 0, NULL);
  for (const char *name; folder && (name = g_dir_read_name(folder));) {
    g_autofree char *link = dup_link_path(kind, name);
    g_autofree char *path = g_file_read_link(link, NULL);
    if (path && !g_ptr_array_find_with_equal_func(paths, path, g_str_equal, NULL) && is_left_over(link, path))
      g_ptr_array_add(paths, g_steal_pointer(&path));
  }
  g_ptr_array_sort(paths, compare_paths);
  g_ptr_array_add(paths, NULL);
  return (GStrv)g_ptr_array_free(paths, FALSE);
}
