#include "core/record/spool.h"

#include "core/base/error.h"

#include <errno.h>
#include <fcntl.h>
#include <gio/gio.h>
#include <glib/gstdio.h>
#include <unistd.h>

bool bl_spool_open(BlSpool *spool, const char *folder, GError **error) {
  int descriptor = open(folder, O_TMPFILE | O_RDWR | O_CLOEXEC, 0600);
  g_autofree char *path = g_build_filename(folder, ".beamline-XXXXXX", NULL);
  if (descriptor < 0 && (descriptor = g_mkstemp_full(path, O_RDWR | O_CLOEXEC, 0600)) >= 0)
    g_unlink(path);
  *spool = (BlSpool){.file = descriptor >= 0 ? fdopen(descriptor, "w") : NULL};
  return spool->file || bl_fail_to_write(error, folder, g_strerror(errno));
}

void bl_spool_close(BlSpool *spool) {
  g_clear_pointer(&spool->file, fclose);
}

bool bl_spool_try_folder(const char *folder, GError **error) {
  BlSpool trial;
  bool is_open = bl_spool_open(&trial, folder, error);
  bl_spool_close(&trial);
  return is_open;
}

void bl_spool_write(BlSpool *spool, const void *bytes, size_t size) {
  if (!spool->failure && fwrite(bytes, 1, size, spool->file) < size)
    spool->failure = errno;
  spool->size += (int64_t)size;
}

char *bl_spool_dup_path(BlSpool *spool) {
  fflush(spool->file);
  return g_strdup_printf("/proc/self/fd/%d", fileno(spool->file));
}

char *bl_spool_dup_title(const char *first_name, guint count) {
  return count == 1 ? g_strdup(first_name) : g_strdup_printf("%s and %u more", first_name, count - 1);
}

bool bl_spool_keep(BlSpool *spool, const char *path) {
  g_autofree char *own = bl_spool_dup_path(spool);
  g_autoptr(GFile) from = g_file_new_for_path(own);
  g_autoptr(GFile) to = g_file_new_for_path(path);
  /* Only a file system that has O_TMPFILE can give it a name. */
  return linkat(AT_FDCWD, own, AT_FDCWD, path, AT_SYMLINK_FOLLOW) == 0 ||
         g_file_copy(from, to, G_FILE_COPY_NONE, NULL, NULL, NULL, NULL);
}
