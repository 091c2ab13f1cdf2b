#include "core/load/cache.h"

#include "core/base/error.h"
#include "core/base/staged-file.h"
#include "core/load/file-list.h"
#include "core/store/workspace.h"

#include <errno.h>
#include <glib/gstdio.h>

/* Raise this whenever the same files would import differently. */
#define IMPORTER_VERSION "17"

/* No import goes this long without writing, so its owner has died. This finds those of earlier releases. */
#define ABANDONED_AFTER_SECONDS (24L * 60 * 60)

typedef struct {
  char *path;
  int64_t size;
  struct timespec used;
} Entry;

static char *dup_path_for_key(const char *key, GError **error) {
  g_autofree char *folder = g_build_filename(g_get_user_cache_dir(), "beamline", NULL);
  if (g_mkdir_with_parents(folder, 0700) != 0) {
    bl_fail(error, BL_ERROR_OUTPUT, "The cache folder %s cannot be made: %s.", folder, g_strerror(errno));
    return NULL;
  }
  g_autofree char *digest = g_compute_checksum_for_string(G_CHECKSUM_SHA256, key, -1);
  return g_strdup_printf("%s/%.32s" BL_WORKSPACE_SUFFIX, folder, digest);
}

char *bl_cache_dup_scratch_path(GError **error) {
  g_autofree char *key = g_uuid_string_random();
  return dup_path_for_key(key, error);
}

char *bl_cache_dup_path(const GArray *files, const char *options, bool *is_reusable, GError **error) {
  g_autoptr(GString) key = g_string_new(IMPORTER_VERSION " " BL_VERSION " ");
  g_string_append(key, options ? options : "");
  *is_reusable = true;
  for (guint i = 0; i < files->len; i++) {
    const BlListedFile *file = &g_array_index(files, BlListedFile, i);
    g_string_append_printf(key, "\n%d %s", file->is_named, file->identity ? file->identity : "");
    *is_reusable &= file->identity != NULL;
  }
  return *is_reusable ? dup_path_for_key(key->str, error) : bl_cache_dup_scratch_path(error);
}

static void clear_entry(gpointer entry) {
  g_free(((Entry *)entry)->path);
}

static int compare_newest_first(gconstpointer first, gconstpointer second) {
  const struct timespec *a = &((const Entry *)first)->used;
  const struct timespec *b = &((const Entry *)second)->used;
  return a->tv_sec != b->tv_sec ? BL_COMPARE(b->tv_sec, a->tv_sec) : BL_COMPARE(b->tv_nsec, a->tv_nsec);
}

static GArray *list_entries(const char *folder_path) {
  GArray *entries = g_array_new(FALSE, FALSE, sizeof(Entry));
  g_array_set_clear_func(entries, clear_entry);
  g_autoptr(GDir) folder = g_dir_open(folder_path, 0, NULL);
  for (const char *name; folder && (name = g_dir_read_name(folder));) {
    g_autofree char *path = g_build_filename(folder_path, name, NULL);
    GStatBuf status;
    if (g_stat(path, &status) != 0)
      continue;
    if (g_str_has_suffix(name, BL_STAGED_SUFFIX) && time(NULL) - status.st_mtime > ABANDONED_AFTER_SECONDS)
      g_unlink(path);
    if (g_str_has_suffix(name, BL_WORKSPACE_SUFFIX)) {
      Entry entry = {g_steal_pointer(&path), status.st_size, status.st_mtim};
      g_array_append_val(entries, entry);
    }
  }
  g_array_sort(entries, compare_newest_first);
  return entries;
}

void bl_cache_keep(const char *path, int64_t limit_bytes) {
  g_utime(path, NULL);
  g_autofree char *folder = g_path_get_dirname(path);
  g_autoptr(GArray) entries = list_entries(folder);
  int64_t kept_bytes = 0;
  for (guint i = 0; i < entries->len; i++) {
    const Entry *entry = &g_array_index(entries, Entry, i);
    kept_bytes += entry->size;
    if (kept_bytes > limit_bytes && !g_str_equal(entry->path, path))
      g_unlink(entry->path);
  }
}
