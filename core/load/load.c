#include "core/load/load.h"

#include "core/base/error.h"
#include "core/base/path.h"
#include "core/base/warnings.h"
#include "core/import/importer.h"
#include "core/load/cache.h"
#include "core/load/file-list.h"
#include "core/load/migration.h"
#include "core/load/recovery.h"
#include "core/store/catalog/bookmarks.h"

#include <glib/gstdio.h>

static bool is_workspace(const char *path) {
  uint8_t head[4096];
  gsize size = 0;
  g_autoptr(GFile) file = bl_path_new_file(path);
  g_autoptr(GFileInputStream) stream = g_file_read(file, NULL, NULL);
  return stream && g_input_stream_read_all(G_INPUT_STREAM(stream), head, sizeof head, &size, NULL, NULL) &&
         bl_workspace_recognise(head, size);
}

static bool note_trace(BlInput *input, gpointer has_trace, GError **error) {
  size_t size = 0;
  const uint8_t *head = bl_input_head(input, &size);
  const BlImporter *importer = bl_importer_for_content(head, size);
  *(bool *)has_trace |= importer && importer->kind != BL_INPUT_LOOSE_LOG;
  return true;
}

static bool holds_trace(const char *path) {
  bool has_trace = false;
  g_autoptr(GPtrArray) warnings = bl_warnings_new();
  bl_input_visit(path, &(BlInputVisitor){.visit = note_trace, .data = &has_trace, .warnings = warnings},
                 NULL);
  return has_trace;
}

static bool names_a_workspace(const BlLoadRequest *request) {
  const char *path = request->paths[0];
  return !request->base && g_file_test(path, G_FILE_TEST_IS_REGULAR) && is_workspace(path);
}

static BlWorkspace *import_to(const BlLoadRequest *request, const char *target, GError **error) {
  g_autoptr(GArray) files = bl_file_list_new(request->paths, error);
  return files ? bl_pipeline_run(request, files, target, error) : NULL;
}

static BlWorkspace *open_amended(const BlLoadRequest *request, GError **error) {
  g_autofree char *scratch = bl_cache_dup_scratch_path(error);
  BlWorkspace *workspace = scratch ? import_to(request, scratch, error) : NULL;
  if (scratch)
    g_unlink(scratch);
  if (workspace)
    bl_workspace_set_home(workspace, bl_workspace_get_home(request->base));
  return workspace;
}

/* One that an earlier release saved is read through a copy in the cache, and itself stays as it is. */
static BlWorkspace *open_workspace(const char *path, GCancellable *cancellable, GError **error) {
  if (!bl_migration_is_needed(path))
    return bl_workspace_open(path, error);
  bool is_reusable = false;
  g_autoptr(GArray) files = bl_file_list_new((const char *[]){path, NULL}, error);
  g_autofree char *cached = files ? bl_cache_dup_path(files, NULL, &is_reusable, error) : NULL;
  BlWorkspace *workspace = cached ? bl_workspace_open_copy(cached, path, NULL) : NULL;
  if (!workspace && cached && bl_migrate(path, cached, cancellable, error))
    workspace = bl_workspace_open_copy(cached, path, error);
  if (workspace) {
    bl_workspace_set_disposable(workspace, cached);
    bl_cache_keep(cached, BL_CACHE_LIMIT_BYTES);
  }
  return workspace;
}

/* `target` may be NULL. */
static BlWorkspace *load_from_workspace(const BlLoadRequest *request, const char *target, GError **error) {
  g_autoptr(BlWorkspace) workspace = open_workspace(request->paths[0], request->cancellable, error);
  BlLoadRequest rest = *request;
  rest.paths++;
  rest.base = workspace;
  if (workspace)
    bl_workspace_set_home(workspace, request->paths[0]);
  if (workspace && (rest.paths[0] || rest.offsets))
    return target ? import_to(&rest, target, error) : open_amended(&rest, error);
  bool is_done =
      workspace && (!target || bl_workspace_save_as(workspace, target, request->cancellable, error));
  return is_done ? g_steal_pointer(&workspace) : NULL;
}

static bool check_was_saved(const char *path, GError **error) {
  g_autofree char *spool = bl_recovery_dup_spool_path(path, 1);
  return g_file_test(path, G_FILE_TEST_EXISTS) || !g_file_test(spool, G_FILE_TEST_EXISTS) ||
         bl_fail(error, BL_ERROR_INPUT,
                 "%s has not been saved. If its recording was cut off, recover it on the window's first "
                 "page, or with “beamline import %s.*.spool -o %s”.",
                 path, path, path);
}

/* What a recording that is under way has so far. */
static BlWorkspace *open_growing(const BlLoadRequest *request, char **spools, GError **error) {
  g_autofree char *scratch = bl_cache_dup_scratch_path(error);
  g_autofree char *title = g_filename_display_basename(request->paths[0]);
  BlLoadRequest so_far = *request;
  so_far.paths = (const char *const *)spools;
  so_far.title = title;
  so_far.is_growing = true;
  BlWorkspace *workspace = scratch ? import_to(&so_far, scratch, error) : NULL;
  if (scratch)
    g_unlink(scratch);
  return workspace;
}

BlWorkspace *bl_load_open(const BlLoadRequest *request, GError **error) {
  if (request->recovers)
    return bl_recovery_save(request, error);
  g_auto(GStrv) growing =
      request->base || request->paths[1] ? NULL : bl_recovery_list_growing(request->paths[0]);
  if (growing)
    return open_growing(request, growing, error);
  if (!request->base && !check_was_saved(request->paths[0], error))
    return NULL;
  if (names_a_workspace(request))
    return load_from_workspace(request, NULL, error);
  if (request->base)
    return open_amended(request, error);
  g_autoptr(GArray) files = bl_file_list_new(request->paths, error);
  bool is_reusable = false;
  g_autofree char *offsets = request->offsets ? g_strjoinv("\n", (char **)request->offsets) : g_strdup("");
  g_autoptr(GTimeZone) zone = g_time_zone_new_local();
  g_autofree char *title = bl_file_list_dup_title(request->paths);
  g_autofree char *options =
      g_strdup_printf("%s %" G_GINT64_FORMAT " %s %s\n%s", request->format ? request->format : "",
                      request->interval_ns, g_time_zone_get_identifier(zone), offsets, title);
  g_autofree char *cached = files ? bl_cache_dup_path(files, options, &is_reusable, error) : NULL;
  if (!cached)
    return NULL;
  /* One that is missing or does not open is made again. */
  BlWorkspace *workspace = bl_workspace_open(cached, NULL);
  if (!workspace)
    workspace = bl_pipeline_run(request, files, cached, error);
  if (workspace && is_reusable) {
    bl_workspace_set_disposable(workspace, cached);
    bl_cache_keep(cached, BL_CACHE_LIMIT_BYTES);
  } else {
    g_unlink(cached);
  }
  return workspace;
}

BlWorkspace *bl_load_import(const BlLoadRequest *request, const char *target, GError **error) {
  if (names_a_workspace(request))
    return load_from_workspace(request, target, error);
  g_autoptr(BlWorkspace) workspace = import_to(request, target, error);
  return workspace && bl_bookmarks_copy(workspace, target, target, error) ? g_steal_pointer(&workspace)
                                                                          : NULL;
}

bool bl_load_check_output(const char *const *paths, const char *output, GError **error) {
  GStatBuf target;
  g_autoptr(GArray) files = g_stat(output, &target) == 0 ? bl_file_list_new(paths, NULL) : NULL;
  for (guint i = 0; files && i < files->len; i++) {
    const BlListedFile *file = &g_array_index(files, BlListedFile, i);
    GStatBuf input;
    bool is_same =
        g_stat(file->path, &input) == 0 && input.st_dev == target.st_dev && input.st_ino == target.st_ino;
    /* An earlier output in a folder of traces is not read with them. */
    if (is_same && (file->is_named || holds_trace(file->path)))
      return bl_fail_to_write(error, output, "it is one of the inputs");
  }
  return true;
}
