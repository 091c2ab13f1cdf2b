#include "core/base/staged-file.h"

#include "core/base/error.h"
#include "core/base/leftovers.h"

#include <errno.h>
#include <fcntl.h>
#include <glib/gstdio.h>
#include <unistd.h>

#define NAME_START ".beamline-"
#define LEFTOVER_KIND "staged"

/* A file that replaces another is open to nobody new. Where its group cannot be kept, no group may read it.
 */
static void keep_access_of(const char *target, int descriptor) {
  GStatBuf old;
  if (g_stat(target, &old) != 0)
    return;
  bool has_group =
      fchown(descriptor, old.st_uid, old.st_gid) == 0 || fchown(descriptor, (uid_t)-1, old.st_gid) == 0;
  fchmod(descriptor, (old.st_mode & (has_group ? 0666 : 0606)) | 0600);
}

/* SQLite would apply these files of the old database to the new one. */
static void remove_journals(const char *target) {
  static const char *const suffixes[] = {"-wal", "-shm", "-journal"};
  for (size_t i = 0; i < G_N_ELEMENTS(suffixes); i++) {
    g_autofree char *path = g_strconcat(target, suffixes[i], NULL);
    g_unlink(path);
  }
}

BlStagedFile *bl_staged_file_new(const char *target, GError **error) {
  if (g_file_test(target, G_FILE_TEST_EXISTS) && !g_file_test(target, G_FILE_TEST_IS_REGULAR)) {
    bl_fail_to_write(error, target, "it is not an ordinary file");
    return NULL;
  }
  g_autofree char *folder = g_path_get_dirname(target);
  g_autofree char *path = g_build_filename(folder, NAME_START "XXXXXX" BL_STAGED_SUFFIX, NULL);
  int descriptor =
      g_mkstemp_full(path, O_RDWR | O_CLOEXEC, g_file_test(target, G_FILE_TEST_EXISTS) ? 0600 : 0666);
  if (descriptor < 0) {
    bl_fail_to_write(error, target, g_strerror(errno));
    return NULL;
  }
  keep_access_of(target, descriptor);
  BlStagedFile *file = g_new(BlStagedFile, 1);
  *file = (BlStagedFile){g_strdup(target), g_strdup(path), descriptor,
                         .entry = bl_leftover_note(LEFTOVER_KIND, path, descriptor)};
  return file;
}

bool bl_staged_file_commit(BlStagedFile *file, GError **error) {
  if (g_fsync(file->descriptor) != 0 || g_rename(file->path, file->target) != 0)
    return bl_fail_to_write(error, file->target, g_strerror(errno));
  if (file->is_database)
    remove_journals(file->target);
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

void bl_staged_files_sweep(void) {
  g_auto(GStrv) paths = bl_leftovers_list(LEFTOVER_KIND);
  for (char **path = paths; *path; path++) {
    if (g_pattern_match_simple("*/" NAME_START "??????" BL_STAGED_SUFFIX, *path)) {
      remove_journals(*path);
      g_unlink(*path);
    }
  }
}
