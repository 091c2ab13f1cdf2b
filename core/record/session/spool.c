#include "core/record/session/spool.h"

#include "core/base/error.h"
#include "core/base/leftovers.h"
#include "core/load/recovery.h"

#include <errno.h>
#include <fcntl.h>
#include <glib/gstdio.h>
#include <unistd.h>

enum { MOST_WAITING_SYNCS = 256 };

BlSpoolNames bl_spool_names_new(const char *target) {
  g_autofree char *folder_path = g_path_get_dirname(target);
  g_autofree char *base = g_path_get_basename(target);
  g_autoptr(GDir) folder = g_dir_open(folder_path, 0, NULL);
  guint64 last = 0;
  for (const char *name; folder && (name = g_dir_read_name(folder));)
    if (g_str_has_prefix(name, base) && name[strlen(base)] == '.' && g_str_has_suffix(name, ".spool"))
      last = MAX(last, MIN(g_ascii_strtoull(name + strlen(base) + 1, NULL, 10), G_MAXINT));
  return (BlSpoolNames){g_strdup(target), last > 0 ? (unsigned)last + 2 : 1};
}

void bl_spool_names_clear(BlSpoolNames *names) {
  g_clear_pointer(&names->target, g_free);
}

static void sync_and_close(gpointer descriptor, gpointer data) {
  fsync(GPOINTER_TO_INT(descriptor) - 1);
  close(GPOINTER_TO_INT(descriptor) - 1);
}

/* Waiting for a slow disk here would hold up the heartbeats that keep the agents' leases. */
static void sync_later(int descriptor) {
  static GThreadPool *pool;
  if (g_once_init_enter(&pool))
    g_once_init_leave(&pool, g_thread_pool_new(sync_and_close, NULL, 1, FALSE, NULL));
  if (descriptor >= 0 && g_thread_pool_unprocessed(pool) < MOST_WAITING_SYNCS)
    g_thread_pool_push(pool, GINT_TO_POINTER(descriptor + 1), NULL);
  else if (descriptor >= 0)
    close(descriptor);
}

bool bl_spool_open(BlSpool *spool, BlSpoolNames *names, GError **error) {
  g_autofree char *path = NULL;
  int descriptor = -1;
  do {
    g_free(path);
    path = bl_recovery_dup_spool_path(names->target, names->next_number++);
    descriptor = open(path, O_CREAT | O_EXCL | O_RDWR | O_CLOEXEC, 0600);
  } while (descriptor < 0 && errno == EEXIST);
  *spool = (BlSpool){.file = descriptor >= 0 ? fdopen(descriptor, "w") : NULL};
  if (!spool->file)
    return bl_fail_to_write(error, path, g_strerror(errno));
  g_autofree char *folder = g_path_get_dirname(path);
  sync_later(open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  spool->link = bl_leftover_note(BL_SPOOL_LEFTOVER, path, descriptor);
  spool->path = g_steal_pointer(&path);
  return true;
}

bool bl_spool_open_scratch(BlSpool *spool, const char *folder, GError **error) {
  int descriptor = open(folder, O_TMPFILE | O_RDWR | O_CLOEXEC, 0600);
  g_autofree char *path = g_build_filename(folder, ".beamline-XXXXXX", NULL);
  if (descriptor < 0 && (descriptor = g_mkstemp_full(path, O_RDWR | O_CLOEXEC, 0600)) >= 0)
    g_unlink(path);
  *spool = (BlSpool){.file = descriptor >= 0 ? fdopen(descriptor, "w") : NULL};
  return spool->file || bl_fail_to_write(error, folder, g_strerror(errno));
}

void bl_spool_keep(BlSpool *spool) {
  g_clear_pointer(&spool->path, g_free);
  g_clear_pointer(&spool->link, g_free);
}

void bl_spool_close(BlSpool *spool) {
  if (spool->path)
    g_unlink(spool->path);
  if (spool->link)
    g_unlink(spool->link);
  bl_spool_keep(spool);
  g_clear_pointer(&spool->file, fclose);
}

bool bl_spool_try_folder(const char *folder, GError **error) {
  BlSpool trial;
  bool is_open = bl_spool_open_scratch(&trial, folder, error);
  bl_spool_close(&trial);
  return is_open;
}

void bl_spool_write(BlSpool *spool, const void *bytes, size_t size) {
  if (!spool->failure && fwrite(bytes, 1, size, spool->file) < size)
    spool->failure = errno;
  spool->size += (int64_t)size;
}

static void flush(BlSpool *spool) {
  if (fflush(spool->file) != 0 && !spool->failure)
    spool->failure = errno;
}

/* It opens the file anew, since a copy of the descriptor would keep the lock after a close. */
void bl_spool_sync(BlSpool *spool) {
  if (!spool->path || spool->size == spool->synced_size)
    return;
  flush(spool);
  sync_later(open(spool->path, O_RDONLY | O_CLOEXEC));
  spool->synced_size = spool->size;
}

char *bl_spool_dup_path(BlSpool *spool) {
  flush(spool);
  return g_strdup_printf("/proc/self/fd/%d", fileno(spool->file));
}

char *bl_spool_dup_title(const char *first_name, guint count) {
  return count == 1 ? g_strdup(first_name) : g_strdup_printf("%s and %u more", first_name, count - 1);
}

void bl_spool_tell_kept(GError **error, const char *target) {
  if (!error || !*error)
    return;
  g_autofree char *cause = (*error)->message;
  (*error)->message =
      g_strdup_printf("%s%s What was recorded is kept in %s.*.spool, which “beamline import” reads.", cause,
                      g_str_has_suffix(cause, ".") ? "" : ".", target);
}
