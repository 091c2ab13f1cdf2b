#include "core/load/recovery.h"

#include "core/base/leftovers.h"
#include "core/base/path.h"
#include "core/load/load.h"

#include <glib/gstdio.h>

char *bl_recovery_dup_spool_path(const char *target, unsigned number) {
  return g_strdup_printf("%s.%u.spool", target, number);
}

/* NULL for a name that is not a spool's. */
static char *dup_target_of(const char *spool) {
  g_autoptr(GRegex) shape = g_regex_new("^(.+)\\.\\d+\\.spool\\z", G_REGEX_RAW | G_REGEX_DOTALL, 0, NULL);
  g_autoptr(GMatchInfo) match = NULL;
  return g_regex_match(shape, spool, 0, &match) ? g_match_info_fetch(match, 1) : NULL;
}

GStrv bl_recovery_list(void) {
  g_auto(GStrv) spools = bl_leftovers_list(BL_SPOOL_LEFTOVER);
  g_autoptr(GStrvBuilder) targets = g_strv_builder_new();
  g_autofree char *last = NULL;
  for (char **spool = spools; *spool; spool++) {
    g_autofree char *target = dup_target_of(*spool);
    if (target && g_strcmp0(target, last) != 0) {
      g_strv_builder_add(targets, target);
      g_free(last);
      last = g_steal_pointer(&target);
    }
  }
  return g_strv_builder_end(targets);
}

static unsigned number_of(const char *spool, const char *target) {
  return (unsigned)g_ascii_strtoull(spool + strlen(target) + 1, NULL, 10);
}

/* A recording numbers its spools in a row, and leaves a number free after those of an earlier one. */
GStrv bl_recovery_list_spools(const char *target) {
  g_auto(GStrv) left = bl_leftovers_list(BL_SPOOL_LEFTOVER);
  g_autofree char *absolute = bl_path_dup_absolute(target);
  unsigned first = G_MAXUINT;
  for (char **spool = left; *spool; spool++) {
    g_autofree char *owner = dup_target_of(*spool);
    if (g_strcmp0(owner, absolute) == 0)
      first = MIN(first, number_of(*spool, absolute));
  }
  g_autoptr(GStrvBuilder) spools = g_strv_builder_new();
  for (unsigned number = first;; number++) {
    g_autofree char *path = bl_recovery_dup_spool_path(absolute, number);
    if (!g_strv_contains((const char *const *)left, path))
      return g_strv_builder_end(spools);
    g_strv_builder_add(spools, path);
  }
}

GStrv bl_recovery_list_growing(const char *target) {
  g_autofree char *folder_path = g_path_get_dirname(target);
  g_autofree char *base = g_path_get_basename(target);
  g_autoptr(GDir) folder = g_file_test(target, G_FILE_TEST_EXISTS) ? NULL : g_dir_open(folder_path, 0, NULL);
  g_autoptr(GPtrArray) spools = g_ptr_array_new_null_terminated(1, g_free, TRUE);
  for (const char *name; folder && (name = g_dir_read_name(folder));) {
    g_autofree char *owner = dup_target_of(name);
    g_autofree char *path = g_build_filename(folder_path, name, NULL);
    if (g_strcmp0(owner, base) == 0 && bl_leftover_has_writer(path))
      g_ptr_array_add(spools, g_steal_pointer(&path));
  }
  return spools->len > 0 ? g_strdupv((char **)spools->pdata) : NULL;
}

static char *dup_free_name(const char *target) {
  size_t suffix = g_str_has_suffix(target, BL_WORKSPACE_SUFFIX) ? strlen(BL_WORKSPACE_SUFFIX) : 0;
  g_autofree char *stem = g_strndup(target, strlen(target) - suffix);
  char *path = g_strdup(target);
  for (unsigned number = 1; g_file_test(path, G_FILE_TEST_EXISTS); number++) {
    g_free(path);
    path = g_strdup_printf("%s-recovered-%u" BL_WORKSPACE_SUFFIX, stem, number);
  }
  return path;
}

BlWorkspace *bl_recovery_save(const BlLoadRequest *request, GError **error) {
  g_autofree char *target = dup_target_of(request->paths[0]);
  g_return_val_if_fail(target != NULL, NULL);
  g_autofree char *path = dup_free_name(target);
  g_autofree char *title = g_filename_display_basename(path);
  BlLoadRequest titled = *request;
  titled.title = title;
  BlWorkspace *workspace = bl_load_import(&titled, path, error);
  if (!workspace)
    return NULL;
  bl_workspace_set_home(workspace, path);
  for (const char *const *spool = request->paths; *spool; spool++)
    g_unlink(*spool);
  return workspace;
}
