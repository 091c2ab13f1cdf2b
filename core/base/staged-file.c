#include "core/base/staged-file.h"

#include "core/base/error.h"

#include <errno.h>
#include <fcntl.h>
#include <glib/gstdio.h>
#include <sys/file.h>
#include <unistd.h>

#define NAME_START ".beamline-"

static char *dup_register_path(const char *name) {
  return g_build_filename(g_get_user_state_dir(), "beamline", "staged", name, NULL);
}

/* A link in the user's state folder says where it is, and the lock that its writer is alive. */
static char *enter_in_register(const char *path, int descriptor) {
  g_autofree char *folder = dup_register_path(NULL);
  g_autofree char *name = g_uuid_string_random();
  g_autofree char *entry = dup_register_path(name);
  g_autofree char *absolute = g_canonicalize_filename(path, NULL);
  return flock(descriptor, LOCK_EX | LOCK_NB) == 0 && g_mkdir_with_parents(folder, 0700) == 0 &&
                 symlink(absolute, entry) == 0
             ? g_steal_pointer(&entry)
             : NULL;
}

BlStagedFile *bl_staged_file_new(const char *target, GError **error) {
  if (g_file_test(target, G_FILE_TEST_EXISTS) && !g_file_test(target, G_FILE_TEST_IS_REGULAR)) {
    bl_fail_to_write(error, target, "it is not an ordinary file");
    return NULL;
  }
  g_autofree char *folder = g_path_get_dirname(target);
  g_autofree char *path = g_build_filename(folder, NAME_START "XXXXXX" BL_STAGED_SUFFIX, NULL);
  int descriptor = g_mkstemp_full(path, O_RDWR | O_CLOEXEC, 0666);
  if (descriptor < 0) {
    bl_fail_to_write(error, target, g_strerror(errno));
    return NULL;
  }
  BlStagedFile *file = g_new(BlStagedFile, 1);
  *file = (BlStagedFile){g_strdup(target), g_strdup(path), descriptor, false,
                         enter_in_register(path, descriptor)};
  return file;
}

bool bl_staged_file_commit(BlStagedFile *file, GError **error) {
  if ((!file->is_passing && g_fsync(file->descriptor) != 0) || g_rename(file->path, file->target) != 0)
    return bl_fail_to_write(error, file->target, g_strerror(errno));
  g_clear_pointer(&file->path, g_free);
  return true;
}

void bl_staged_file_free(BlStagedFile *file) {
  if (file->path)
    g_unlink(file->path);
  if (file->entry)
    g_unlink(file->entry);
  close(file->descriptor);
  g_free(file->entry);
  g_free(file->path);
  g_free(file->target);
  g_free(file);
}

static bool remove_if_abandoned(const char *path) {
  if (!g_pattern_match_simple("*/" NAME_START "??????" BL_STAGED_SUFFIX, path))
    return true;
  int descriptor = open(path, O_RDWR | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
  if (descriptor < 0)
    return errno == ENOENT;
  bool is_abandoned = flock(descriptor, LOCK_EX | LOCK_NB) == 0;
  g_autofree char *journal = g_strconcat(path, "-journal", NULL);
  if (is_abandoned) {
    g_unlink(journal);
    g_unlink(path);
  }
  close(descriptor);
  return is_abandoned;
}

void bl_staged_files_sweep(void) {
  g_autofree char *folder_path = dup_register_path(NULL);
  g_autoptr(GDir) folder = g_dir_open(folder_path, 0, NULL);
  for (const char *name; folder && (name = g_dir_read_name(folder));) {
    g_autofree char *entry = dup_register_path(name);
    g_autofree char *path = g_file_read_link(entry, NULL);
    if (path && remove_if_abandoned(path))
      g_unlink(entry);
  }
}
