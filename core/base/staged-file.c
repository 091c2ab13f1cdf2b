#include "core/base/staged-file.h"

#include "core/base/error.h"

#include <errno.h>
#include <fcntl.h>
#include <glib/gstdio.h>
#include <unistd.h>

BlStagedFile *bl_staged_file_new(const char *target, GError **error) {
  if (g_file_test(target, G_FILE_TEST_EXISTS) && !g_file_test(target, G_FILE_TEST_IS_REGULAR)) {
    bl_fail_to_write(error, target, "it is not an ordinary file");
    return NULL;
  }
  g_autofree char *folder = g_path_get_dirname(target);
  g_autofree char *path = g_build_filename(folder, ".beamline-XXXXXX" BL_STAGED_SUFFIX, NULL);
  int descriptor = g_mkstemp_full(path, O_RDWR | O_CLOEXEC, 0666);
  if (descriptor < 0) {
    bl_fail_to_write(error, target, g_strerror(errno));
    return NULL;
  }
  BlStagedFile *file = g_new(BlStagedFile, 1);
  *file = (BlStagedFile){g_strdup(target), g_steal_pointer(&path), descriptor, false};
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
  close(file->descriptor);
  g_free(file->path);
  g_free(file->target);
  g_free(file);
}
