#include "core/load/file-list.h"

#include "core/base/error.h"
#include "core/base/input.h"
#include "core/base/limits.h"
#include "core/base/path.h"

#include <errno.h>
#include <glib/gstdio.h>
#include <inttypes.h>

typedef struct {
  GArray *files;
  GHashTable *visited; /* "device:inode" */
} Listing;

static void clear_file(gpointer data) {
  BlListedFile *file = data;
  g_free(file->path);
  g_free(file->identity);
}

static char *dup_identity(const char *path, const GStatBuf *status) {
  g_autofree char *absolute = bl_path_dup_absolute(path);
  return g_strdup_printf("%s %ju %jd %jd.%ld %jd.%ld", absolute, (uintmax_t)status->st_ino,
                         (intmax_t)status->st_size, (intmax_t)status->st_mtim.tv_sec, status->st_mtim.tv_nsec,
                         (intmax_t)status->st_ctim.tv_sec, status->st_ctim.tv_nsec);
}

bool bl_listed_file_has_changed(const BlListedFile *file) {
  GStatBuf status;
  g_autofree char *identity =
      file->identity && g_stat(file->path, &status) == 0 ? dup_identity(file->path, &status) : NULL;
  return g_strcmp0(identity, file->identity) != 0;
}

static void add_file(Listing *listing, const char *path, bool is_named, const GStatBuf *status) {
  BlListedFile file = {g_strdup(path), is_named, -1, NULL};
  if (status && S_ISREG(status->st_mode)) {
    file.size = status->st_size;
    file.identity = dup_identity(path, status);
  }
  g_array_append_val(listing->files, file);
}

static int compare_paths(gconstpointer a, gconstpointer b) {
  return g_strcmp0(*(char *const *)a, *(char *const *)b);
}

static bool add_path(Listing *listing, const char *path, int depth, GError **error);

static bool add_folder(Listing *listing, const char *path, int depth, GError **error) {
  g_autoptr(GDir) folder = g_dir_open(path, 0, NULL);
  if (!folder)
    return bl_fail(error, BL_ERROR_INPUT, "%s cannot be read: %s.", path, g_strerror(errno));
  g_autoptr(GPtrArray) children = g_ptr_array_new_with_free_func(g_free);
  for (const char *name; (name = g_dir_read_name(folder));)
    if (name[0] != '.')
      g_ptr_array_add(children, g_build_filename(path, name, NULL));
  g_ptr_array_sort(children, compare_paths);
  for (guint i = 0; i < children->len; i++)
    if (!add_path(listing, children->pdata[i], depth + 1, error))
      return false;
  return true;
}

/* Depth 0 is a path that the user named. */
static bool add_path(Listing *listing, const char *path, int depth, GError **error) {
  GStatBuf status;
  if (g_stat(path, &status) != 0)
    return depth > 0 || bl_fail(error, BL_ERROR_INPUT, "%s cannot be read: %s.", path, g_strerror(errno));
  if (!g_hash_table_add(listing->visited,
                        g_strdup_printf("%ju:%ju", (uintmax_t)status.st_dev, (uintmax_t)status.st_ino)))
    return true;
  if (S_ISDIR(status.st_mode) && depth > BL_MAX_FOLDER_DEPTH)
    return bl_fail(error, BL_ERROR_INPUT,
                   "%s lies too many folders deep; name the folder that holds the traces.", path);
  if (S_ISDIR(status.st_mode))
    return add_folder(listing, path, depth, error);
  if (depth == 0 || S_ISREG(status.st_mode))
    add_file(listing, path, depth == 0, &status);
  return true;
}

static void add_ttb_info(Listing *listing, const char *log) {
  g_autoptr(GRegex) ending = g_regex_new("(\\.[0-9]+\\.wrp)?$", G_REGEX_RAW, 0, NULL);
  g_auto(GStrv) parts = g_regex_split_full(ending, log, -1, 0, 0, 2, NULL);
  g_autofree char *info = g_strconcat(parts[0] ? parts[0] : "", ".ti", NULL);
  if (g_file_test(info, G_FILE_TEST_IS_REGULAR))
    add_path(listing, info, 1, NULL);
}

GArray *bl_file_list_new(const char *const *paths, GError **error) {
  g_autoptr(GArray) files = g_array_new(FALSE, FALSE, sizeof(BlListedFile));
  g_array_set_clear_func(files, clear_file);
  g_autoptr(GHashTable) visited = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
  Listing listing = {files, visited};
  for (const char *const *path = paths; *path; path++) {
    if (g_str_equal(*path, BL_STANDARD_STREAM))
      add_file(&listing, *path, true, NULL);
    else if (!add_path(&listing, *path, 0, error))
      return NULL;
  }
  for (const char *const *path = paths; *path; path++)
    add_ttb_info(&listing, *path);
  return g_steal_pointer(&files);
}

char *bl_file_list_dup_title(const char *const *paths) {
  g_autofree char *absolute = bl_path_dup_absolute(paths[0]);
  g_autofree char *first = g_str_equal(paths[0], BL_STANDARD_STREAM) ? g_strdup("Standard input")
                                                                     : g_filename_display_basename(absolute);
  guint count = g_strv_length((char **)paths);
  return count == 1 ? g_steal_pointer(&first) : g_strdup_printf("%s and %u more", first, count - 1);
}
