#include "core/record/snapshot.h"

#include "core/base/error.h"
#include "core/import/spool/format.h"
#include "core/load/cache.h"
#include "core/record/spool.h"

#include <errno.h>
#include <glib/gstdio.h>

/* A history that is only looked at needs no spool that outlives a kill. */
static bool write_spool(BlSpool *spool, const BlHistoryNode *node, BlSpoolNames *spool_names, bool is_passing,
                        GError **error) {
  g_autofree char *folder = g_path_get_dirname(spool_names->target);
  if (!(is_passing ? bl_spool_open_scratch(spool, folder, error) : bl_spool_open(spool, spool_names, error)))
    return false;
  bl_spool_write(spool, BL_SPOOL_SIGNATURE, strlen(BL_SPOOL_SIGNATURE));
  bl_spool_write(spool, &(uint8_t){node->ignores_digests ? BL_SPOOL_IGNORES_DIGESTS : 0}, 1);
  for (guint i = 0; i < node->frames->len; i++)
    bl_spool_write(spool, g_bytes_get_data(node->frames->pdata[i], NULL),
                   g_bytes_get_size(node->frames->pdata[i]));
  if (!spool->failure && fflush(spool->file) != 0)
    spool->failure = errno;
  return !spool->failure || bl_fail_to_write(error, folder, g_strerror(spool->failure));
}

static BlWorkspace *import_history(BlHistory *history, bool is_brief, BlLoadRequest request,
                                   const char *target, GError **error) {
  g_autoptr(GArray) nodes = bl_history_unroll(history, is_brief);
  g_auto(BlSpoolNames) spool_names = bl_spool_names_new(target);
  g_autofree BlSpool *spools = g_new0(BlSpool, nodes->len);
  g_autofree const char **names = g_new0(const char *, nodes->len);
  g_auto(GStrv) paths = g_new0(char *, nodes->len + 1);
  bool is_written = nodes->len > 0 || bl_fail(error, BL_ERROR_INPUT, "No node has sent anything yet.");
  for (guint i = 0; is_written && i < nodes->len; i++) {
    names[i] = g_array_index(nodes, BlHistoryNode, i).name;
    is_written = write_spool(&spools[i], &g_array_index(nodes, BlHistoryNode, i), &spool_names,
                             request.is_passing, error);
    paths[i] = is_written ? bl_spool_dup_path(&spools[i]) : NULL;
  }
  g_autofree char *title = is_written ? bl_spool_dup_title(names[0], nodes->len) : NULL;
  request.paths = (const char *const *)paths;
  request.names = names;
  request.title = request.title ? request.title : title;
  BlWorkspace *workspace = is_written ? bl_load_import(&request, target, error) : NULL;
  bool must_keep = is_written && !workspace && !request.is_passing;
  for (guint i = 0; i < nodes->len; i++) {
    if (must_keep)
      bl_spool_keep(&spools[i]);
    bl_spool_close(&spools[i]);
  }
  if (must_keep)
    bl_spool_tell_kept(error, target);
  return workspace;
}

BlWorkspace *bl_snapshot_save(BlHistory *history, const char *title, const char *target, BlProgress *progress,
                              GCancellable *cancellable, GError **error) {
  return import_history(history, false,
                        (BlLoadRequest){.progress = progress, .cancellable = cancellable, .title = title},
                        target, error);
}

BlWorkspace *bl_snapshot_take(BlHistory *history, bool is_brief, GCancellable *cancellable, GError **error) {
  g_autofree char *scratch = bl_cache_dup_scratch_path(error);
  if (!scratch)
    return NULL;
  BlWorkspace *workspace = import_history(
      history, is_brief, (BlLoadRequest){.cancellable = cancellable, .is_passing = true}, scratch, error);
  g_unlink(scratch);
  return workspace;
}
