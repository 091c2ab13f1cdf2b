#include "core/record/session/spool-import.h"

#include "core/base/error.h"
#include "core/model/names.h"
#include "core/record/session/feed.h"
#include "core/record/session/side-log.h"

static bool explain_nothing(const BlSpoolImport *import, GError **error) {
  const BlRecordPlan *plan = import->sources->plan;
  const BlFeed *first = import->sources->feeds->len > 0 ? import->sources->feeds->pdata[0] : NULL;
  const char *name = plan->command ? plan->command[0] : NULL;
  const char *failure = bl_sources_get_failure(import->sources);
  if (import->sources->error)
    return bl_fail(error, BL_ERROR_OUTPUT, "%s", import->sources->error->message);
  if (!name && !(first && first->backend))
    return bl_fail(error, BL_ERROR_INPUT, "%s",
                   failure ? failure
                           : "Nothing was recorded: the connection was stopped before any node answered.");
  if (!first)
    return bl_fail(
        error, BL_ERROR_INPUT,
        "Nothing was recorded: %s started no Erlang VM as this user and with ERL_AFLAGS kept. Record a node "
        "that runs in the background with --node.",
        name);
  if (first->backend)
    return bl_fail(error, BL_ERROR_INPUT, "Nothing was recorded: it ended before %s.",
                   plan->delay_ns > 0 ? "--delay was over" : "it had begun");
  return bl_fail(error, BL_ERROR_INPUT,
                 "The VM of %s could not load the agent, which needs OTP 25 or later, and none older "
                 "than Beamline was built with.",
                 name);
}

/* The feeds that have something to import. */
static GPtrArray *choose_feeds(const BlSpoolImport *import, GError **error) {
  g_autoptr(GPtrArray) chosen = g_ptr_array_new();
  const BlRecordPlan *plan = import->sources->plan;
  const char *failure = NULL;
  for (guint i = 0; i < import->sources->feeds->len; i++) {
    BlFeed *feed = import->sources->feeds->pdata[i];
    failure = failure ? failure : feed->failure;
    if (feed->has_described && !feed->failure)
      g_ptr_array_add(chosen, feed);
  }
  if (failure && (chosen->len == 0 || !(plan->takes_all_vms || plan->takes_found_nodes))) {
    bl_fail(error, BL_ERROR_INPUT, "%s", failure);
    return NULL;
  }
  if (chosen->len == 0) {
    explain_nothing(import, error);
    return NULL;
  }
  return g_steal_pointer(&chosen);
}

static gboolean has_name(gconstpointer feed, gconstpointer name) {
  return g_str_equal(((const BlFeed *)feed)->name, name);
}

static void warn_of_failure(BlFeed *first, const char *failure) {
  g_autofree char *sentence = g_strconcat("was recorded, but not all the others were. ", failure, NULL);
  if (failure)
    bl_feed_warn(first, "node_lost", sentence);
}

/* A node that one gateway could not have is no loss if another had it. */
static void warn_of_others(const BlSpoolImport *import, GPtrArray *chosen) {
  const BlSources *sources = import->sources;
  int64_t lost = 0;
  for (guint i = 0; i < sources->gateways->len; i++)
    warn_of_failure(chosen->pdata[0], ((const BlGateway *)sources->gateways->pdata[i])->failure);
  for (guint i = 0; i < sources->feeds->len; i++) {
    const BlFeed *feed = bl_sources_feed(sources, i);
    if (g_ptr_array_find(chosen, feed, NULL) ||
        (feed->gateway && g_ptr_array_find_with_equal_func(chosen, feed->name, has_name, NULL)))
      continue;
    if (feed->gateway && feed->failure)
      warn_of_failure(chosen->pdata[0], feed->failure);
    else
      lost++;
  }
  g_autofree char *others =
      g_strdup_printf("was the first VM of the command, which started %s more; --all-vms records them too.",
                      bl_format_count(import->sources->other_vms).text);
  g_autofree char *losses = g_strdup_printf("was recorded, but %s gave nothing.",
                                            bl_format_plural(lost, "other node", "other nodes").text);
  if (import->sources->other_vms > 0 && !import->sources->plan->takes_all_vms)
    bl_feed_warn(chosen->pdata[0], "other_vms", others);
  if (lost > 0)
    bl_feed_warn(chosen->pdata[0], "node_lost", losses);
}

static void warn_of_logs(const BlSpoolImport *import, BlFeed *first) {
  for (guint i = 0; i < import->logs->len; i++) {
    const BlSideLog *log = import->logs->pdata[i];
    g_autofree char *sentence = g_strdup_printf("has only the first %s of what “%s” printed.",
                                                bl_format_bytes(log->spool.size).text, log->program);
    if (log->is_cut)
      bl_feed_warn(first, "limit", sentence);
  }
}

/* A history has no spool to fall back on. So if the target cannot be written, the user's data folder is
 * tried. */
static BlWorkspace *save_history(BlHistory *history, const char *title, const char *target,
                                 BlProgress *progress, GCancellable *cancellable, GError **error) {
  g_autoptr(GError) failure = NULL;
  BlWorkspace *workspace = bl_history_save(history, title, target, progress, cancellable, &failure);
  if (workspace)
    return workspace;
  g_autofree char *folder = g_build_filename(g_get_user_data_dir(), "beamline", NULL);
  g_autofree char *id = g_uuid_string_random();
  g_autofree char *other = g_strdup_printf("%s/history-%.8s" BL_WORKSPACE_SUFFIX, folder, id);
  g_autoptr(BlWorkspace) kept = g_mkdir_with_parents(folder, 0700) == 0
                                    ? bl_history_save(history, title, other, progress, NULL, NULL)
                                    : NULL;
  if (kept)
    bl_fail(error, BL_ERROR_OUTPUT, "%s The recording was saved as %s instead.", failure->message, other);
  else
    g_propagate_error(error, g_steal_pointer(&failure));
  return NULL;
}

/* Where only the program is known, the name that the user gave the file says more. */
static char *dup_command_title(const char *const *command, const char *target) {
  char *title = bl_command_dup_title(command);
  g_autofree char *program = g_path_get_basename(command[0]);
  g_autofree char *name = g_filename_display_basename(target);
  return title ? title : g_strdup_printf("%.*s (%s)", (int)strcspn(name, "."), name, program);
}

BlWorkspace *bl_spool_import_save(const BlSpoolImport *import, const char *target, BlProgress *progress,
                                  GCancellable *cancellable, GError **error) {
  g_autoptr(GPtrArray) feeds = choose_feeds(import, error);
  if (!feeds)
    return NULL;
  warn_of_others(import, feeds);
  warn_of_logs(import, feeds->pdata[0]);
  g_autofree char *title =
      import->sources->plan->command
          ? dup_command_title((const char *const *)import->sources->plan->command, target)
          : bl_spool_dup_title(((BlFeed *)feeds->pdata[0])->name, feeds->len);
  if (import->sources->plan->history)
    return save_history(import->sources->plan->history, title, target, progress, cancellable, error);
  guint count = feeds->len + import->logs->len;
  g_auto(GStrv) paths = g_new0(char *, count + 1);
  g_autofree const char **names = g_new0(const char *, count);
  g_autofree BlSpool **spools = g_new0(BlSpool *, count);
  for (guint i = 0; i < count; i++) {
    BlFeed *feed = i < feeds->len ? feeds->pdata[i] : NULL;
    BlSideLog *log = feed ? NULL : import->logs->pdata[i - feeds->len];
    spools[i] = feed ? &feed->spool : &log->spool;
    paths[i] = bl_spool_dup_path(spools[i]);
    names[i] = feed ? feed->name : log->program;
  }
  BlLoadRequest request = {.paths = (const char *const *)paths,
                           .progress = progress,
                           .cancellable = cancellable,
                           .names = names,
                           .title = title};
  BlWorkspace *workspace = bl_load_import(&request, target, error);
  if (workspace)
    return workspace;
  for (guint i = 0; i < count; i++)
    bl_spool_keep(spools[i]);
  bl_spool_tell_kept(error, target);
  return NULL;
}
