/* The workspaces that are made of a history: the one that grows while it is followed, and those that are
 * saved. */
#include "core/record/watch/history-private.h"

#include "core/base/error.h"
#include "core/base/warnings.h"
#include "core/ingest/forget.h"
#include "core/record/session/spool.h"

/* A snapshot stores its counters anew, so it takes only the newest: this long, or as long as the events
 * reach, or as many as fit in so many bytes. */
#define FOLLOWED_COUNTERS_NS (30 * BL_SECOND_NS)
enum { FOLLOWED_LOG_BYTES = 4 << 20, FOLLOWED_TOP_ROWS = 200 };

static int compare_logs(gconstpointer a, gconstpointer b) {
  return strcmp((*(BlLog *const *)a)->source.name, (*(BlLog *const *)b)->source.name);
}

static void add_log(GPtrArray *logs, BlLog *log) {
  if (log->records > 0 || log->series->len > 0)
    g_ptr_array_add(logs, log);
  else
    bl_log_free(log);
  g_ptr_array_sort(logs, compare_logs);
}

static char *dup_title(const BlHistory *history) {
  const char *first = NULL;
  guint count = 0;
  for (guint i = 0; i < history->nodes->len; i++) {
    const char *name = bl_history_node(history, i)->log->source.name;
    if (!bl_definitions_get_vm(history->ingest->definitions, i))
      continue;
    first = first && strcmp(first, name) < 0 ? first : name;
    count++;
  }
  return first ? bl_spool_dup_title(first, count) : NULL;
}

static BlLog *dup_newest_counters(const BlHistory *history, const BlNodeHistory *node, const BlVm *vm) {
  int64_t since_ns = bl_history_find_start(history, node, MIN(FOLLOWED_COUNTERS_NS, history->length_ns));
  if (bl_input_counts_source(history->ingest->input_counts, node->source)->records > 0)
    since_ns = MIN(since_ns, vm->extent.from_ns);
  double share =
      (double)FOLLOWED_LOG_BYTES / history->nodes->len / (double)MAX(bl_log_count_bytes(node->log), 1);
  if (share < 1)
    since_ns =
        MAX(since_ns, node->latest_ns -
                          (int64_t)(share * (double)(node->latest_ns - bl_node_history_find_oldest(node))));
  BlLog *log = bl_log_copy_since(node->log, since_ns);
  if (log->top->len > FOLLOWED_TOP_ROWS)
    g_array_remove_range(log->top, 0, log->top->len - FOLLOWED_TOP_ROWS);
  return log;
}

static bool advance(BlHistory *history, const char *title, GError **error) {
  g_autofree int64_t *watermarks_ns = g_new(int64_t, history->nodes->len);
  for (guint i = 0; i < history->nodes->len; i++) {
    BlNodeHistory *node = bl_history_node(history, i);
    if (node->has_late_events)
      g_clear_pointer(&history->growing, bl_builder_free);
    node->has_late_events = false;
    watermarks_ns[i] = bl_node_history_advance(node);
  }
  for (;;) {
    if (!history->growing && !(history->growing = bl_builder_new(history->ingest, title, NULL, NULL, error)))
      return false;
    BlTracking *tracking = bl_builder_get_tracking(history->growing);
    bool is_advanced = bl_tracking_advance(tracking, watermarks_ns, error);
    if (is_advanced && !bl_tracking_is_outdated(tracking))
      return true;
    g_clear_pointer(&history->growing, bl_builder_free);
    if (!is_advanced)
      return false;
  }
}

static BlWorkspace *fail_as_empty(GError **error) {
  bl_fail(error, BL_ERROR_INPUT, "No node has sent anything yet.");
  return NULL;
}

BlWorkspace *bl_history_follow(BlHistory *history, GError **error) {
  g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&history->lock);
  bl_history_catch_up(history);
  g_autofree char *title = dup_title(history);
  if (!title)
    return fail_as_empty(error);
  g_autoptr(GPtrArray) logs = g_ptr_array_new_with_free_func((GDestroyNotify)bl_log_free);
  g_ptr_array_set_size(history->ingest->warnings, 0);
  for (guint i = 0; i < history->nodes->len; i++) {
    const BlNodeHistory *node = bl_history_node(history, i);
    const BlVm *vm = bl_definitions_get_vm(history->ingest->definitions, i);
    bl_node_history_warn(node, node->cut, history->ingest->warnings);
    if (vm)
      add_log(logs, dup_newest_counters(history, node, vm));
  }
  return advance(history, title, error)
             ? bl_builder_take_snapshot(history->growing, (BlAmendment){.logs = logs}, error)
             : NULL;
}

/* All that a save needs, apart from the history. */
typedef struct {
  BlIngest *ingest;
  GPtrArray *logs;
  int64_t *until_ns; /* by source */
  BlVm *vms;         /* likewise; with no address for a node of which nothing is left */
  char *title;
} Copy;

static void clear_copy(Copy *copy) {
  bl_ingest_free(copy->ingest);
  g_ptr_array_unref(copy->logs);
  g_free(copy->until_ns);
  g_free(copy->vms);
  g_free(copy->title);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Copy, clear_copy)

static Copy copy_history(BlHistory *history) {
  g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&history->lock);
  bl_history_catch_up(history);
  Copy copy = {bl_ingest_copy(history->ingest, NULL),
               g_ptr_array_new_with_free_func((GDestroyNotify)bl_log_free),
               g_new0(int64_t, history->nodes->len), g_new0(BlVm, history->nodes->len), dup_title(history)};
  g_ptr_array_set_size(copy.ingest->warnings, 0);
  for (guint i = 0; i < history->nodes->len; i++) {
    const BlNodeHistory *node = bl_history_node(history, i);
    BlCut cut = bl_node_history_find_cut(node, bl_history_find_start(history, node, history->length_ns),
                                         history->max_bytes);
    copy.until_ns[i] = cut.events_ns;
    bl_node_history_warn(node, cut, copy.ingest->warnings);
    if (bl_node_history_describe(node, cut, &copy.vms[i]))
      add_log(copy.logs, bl_log_copy_since(node->log, cut.log_ns));
  }
  return copy;
}

BlWorkspace *bl_history_save(BlHistory *history, const char *title, const char *target, BlProgress *progress,
                             GCancellable *cancellable, GError **error) {
  g_auto(Copy) copy = copy_history(history);
  g_autoptr(BlIdSet) addresses = bl_id_set_new();
  BlIngest *ingest = copy.ingest;
  if (!copy.title)
    return fail_as_empty(error);
  ingest->progress = progress;
  for (uint32_t source = 0; source < ingest->input_counts->sources->len; source++)
    bl_id_set_put(addresses, copy.vms[source].address, copy.vms[source].address != 0);
  bl_ingest_forget(ingest, copy.until_ns, addresses, NULL);
  for (uint32_t source = 0; source < ingest->input_counts->sources->len; source++) {
    if (copy.vms[source].address)
      bl_definitions_add_vm(ingest->definitions, copy.vms[source]);
    else
      bl_definitions_remove_vm(ingest->definitions, source);
  }
  g_autoptr(BlBuilder) builder =
      bl_builder_new(ingest, title ? title : copy.title, target, cancellable, error);
  return builder ? bl_builder_finish(builder, (BlAmendment){.logs = copy.logs}, error) : NULL;
}
