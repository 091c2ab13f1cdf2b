#include "core/record/snapshot.h"

#include "core/base/error.h"
#include "core/import/spool/format.h"
#include "core/load/cache.h"
#include "core/record/spool.h"

#include <errno.h>
#include <glib/gstdio.h>

static bool write_spool(BlSpool *spool, const BlHistoryNode *node, const char *folder, GError **error) {
  if (!bl_spool_open(spool, folder, error))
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
  g_autofree char *folder = g_path_get_dirname(target);
  g_autofree BlSpool *spools = g_new0(BlSpool, nodes->len);
  g_autofree BlInputNote *notes = g_new0(BlInputNote, nodes->len);
  g_auto(GStrv) paths = g_new0(char *, nodes->len + 1);
  bool is_written = nodes->len > 0 || bl_fail(error, BL_ERROR_INPUT, "No node has sent anything yet.");
  for (guint i = 0; is_written && i < nodes->len; i++) {
    notes[i].name = g_array_index(nodes, BlHistoryNode, i).name;
    is_written = write_spool(&spools[i], &g_array_index(nodes, BlHistoryNode, i), folder, error);
    paths[i] = is_written ? bl_spool_dup_path(&spools[i]) : NULL;
  }
  g_autofree char *title = is_written ? bl_spool_dup_title(notes[0].name, nodes->len) : NULL;
  request.paths = (const char *const *)paths;
  request.notes = notes;
  request.title = request.title ? request.title : title;
  BlWorkspace *workspace = is_written ? bl_load_import(&request, target, error) : NULL;
  for (guint i = 0; i < nodes->len; i++)
    bl_spool_close(&spools[i]);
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
