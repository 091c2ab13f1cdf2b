#include "ui/window/opening.h"

#include "ui/session/discard.h"

enum { REPORT_EVERY_MS = 120 };

/* The importing thread only sets `newest`, under the lock. */
struct BlOpening {
  BlLoadRequest request; /* owns what it points to */
  const BlOpeningListener *listener;
  gpointer owner;
  guint timer;
  GMutex lock;
  BlWorkspace *newest; /* that has not been prepared for showing yet */
  guint wake_source;
  bool is_preparing;
  bool has_shown;
  bool has_loaded;
  BlWorkspace *whole;
  GError *error;
};

static void finish(BlOpening *opening) {
  g_clear_handle_id(&opening->timer, g_source_remove);
  g_clear_handle_id(&opening->wake_source, g_source_remove);
  if (!g_cancellable_is_cancelled(opening->request.cancellable))
    opening->listener->done(opening->owner, &opening->request, opening->error ? NULL : opening->whole,
                            opening->error);
  BL_DISCARD(&opening->newest, bl_workspace_unref);
  BL_DISCARD(&opening->whole, bl_workspace_unref);
  g_clear_error(&opening->error);
  g_strfreev((char **)opening->request.paths);
  g_strfreev((char **)opening->request.offsets);
  g_clear_pointer(&opening->request.base, bl_workspace_unref);
  g_free((char *)opening->request.format);
  bl_progress_unref(opening->request.progress);
  g_object_unref(opening->request.cancellable);
  g_mutex_clear(&opening->lock);
  g_free(opening);
  g_application_release(g_application_get_default());
}

typedef struct {
  BlWorkspace *workspace;
  BlWorkspaceState state;
  BlChoice choice;
} Preparation;

static void free_preparation(gpointer data) {
  Preparation *preparation = data;
  bl_workspace_unref(preparation->workspace);
  bl_choice_clear(&preparation->choice);
  g_free(preparation);
}

static void prepare(GTask *task, gpointer source, gpointer data, GCancellable *cancellable) {
  const Preparation *preparation = data;
  GError *error = NULL;
  BlSnapshot *snapshot = bl_snapshot_new(preparation->workspace, preparation->state, BL_TIME_MAX,
                                         &preparation->choice, cancellable, &error);
  if (snapshot)
    g_task_return_pointer(task, snapshot, (GDestroyNotify)bl_snapshot_free);
  else
    g_task_return_error(task, error);
}

static void go_on(BlOpening *opening);

static bool has_chosen_anew(BlOpening *opening, const BlChoice *before) {
  BlChoice now = opening->listener->dup_choice(opening->owner);
  bool differs = now.selection != before->selection || now.focus != before->focus;
  bl_choice_clear(&now);
  return differs;
}

static void show_prepared(GObject *source, GAsyncResult *task, gpointer data) {
  BlOpening *opening = data;
  const Preparation *preparation = g_task_get_task_data(G_TASK(task));
  bool is_whole = preparation->state == BL_WORKSPACE_WHOLE;
  BlSnapshot *snapshot = g_task_propagate_pointer(G_TASK(task), is_whole ? &opening->error : NULL);
  bool is_shown = snapshot && !has_chosen_anew(opening, &preparation->choice);
  opening->is_preparing = false;
  opening->has_shown |= is_shown;
  if (is_shown)
    opening->listener->show(opening->owner, snapshot);
  BL_DISCARD(&snapshot, bl_snapshot_free);
  (is_whole && is_shown ? finish : go_on)(opening);
}

/* Takes the workspace. */
static void start_preparing(BlOpening *opening, BlWorkspace *workspace, BlWorkspaceState state) {
  Preparation preparation = {workspace, state, opening->listener->dup_choice(opening->owner)};
  g_autoptr(GTask) task = g_task_new(NULL, opening->request.cancellable, show_prepared, opening);
  opening->is_preparing = true;
  g_task_set_task_data(task, g_memdup2(&preparation, sizeof preparation), free_preparation);
  g_task_run_in_thread(task, prepare);
}

/* One workspace is prepared at a time, and it is always the newest. */
static void go_on(BlOpening *opening) {
  bool is_cancelled = g_cancellable_is_cancelled(opening->request.cancellable);
  if (opening->is_preparing)
    return;
  if (opening->has_loaded && (is_cancelled || opening->error || !opening->has_shown)) {
    finish(opening);
  } else if (opening->has_loaded) {
    start_preparing(opening, bl_workspace_ref(opening->whole), BL_WORKSPACE_WHOLE);
  } else if (!is_cancelled) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&opening->lock);
    if (opening->newest)
      start_preparing(opening, g_steal_pointer(&opening->newest), BL_WORKSPACE_IMPORTING);
  }
}

static gboolean wake(gpointer data) {
  BlOpening *opening = data;
  g_mutex_lock(&opening->lock);
  opening->wake_source = 0;
  g_mutex_unlock(&opening->lock);
  go_on(opening);
  return G_SOURCE_REMOVE;
}

static void take_snapshot(BlWorkspace *snapshot, gpointer data) {
  BlOpening *opening = data;
  g_mutex_lock(&opening->lock);
  BlWorkspace *stale = opening->newest;
  opening->newest = bl_workspace_ref(snapshot);
  if (!opening->wake_source)
    opening->wake_source = g_idle_add_full(G_PRIORITY_DEFAULT, wake, opening, NULL);
  g_mutex_unlock(&opening->lock);
  g_clear_pointer(&stale, bl_workspace_unref);
}

static void load(GTask *task, gpointer source, gpointer data, GCancellable *cancellable) {
  GError *error = NULL;
  BlWorkspace *workspace = bl_load_open(&((BlOpening *)data)->request, &error);
  if (workspace)
    g_task_return_pointer(task, workspace, (GDestroyNotify)bl_workspace_unref);
  else
    g_task_return_error(task, error);
}

static void take_loaded(GObject *source, GAsyncResult *task, gpointer data) {
  BlOpening *opening = data;
  opening->whole = g_task_propagate_pointer(G_TASK(task), &opening->error);
  opening->has_loaded = true;
  go_on(opening);
}

static gboolean report(gpointer data) {
  BlOpening *opening = data;
  opening->listener->progress(opening->owner, opening->request.progress);
  return G_SOURCE_CONTINUE;
}

BlOpening *bl_opening_start(const BlLoadRequest *request, const BlOpeningListener *listener, gpointer owner) {
  BlOpening *opening = g_new(BlOpening, 1);
  *opening = (BlOpening){.request = {.paths = (const char *const *)g_strdupv((char **)request->paths),
                                     .format = g_strdup(request->format),
                                     .interval_ns = request->interval_ns,
                                     .recovers = request->recovers,
                                     .offsets = (const char *const *)g_strdupv((char **)request->offsets),
                                     .base = request->base ? bl_workspace_ref(request->base) : NULL,
                                     .listener = {listener->show ? take_snapshot : NULL, opening},
                                     .progress = bl_progress_new(),
                                     .cancellable = g_cancellable_new()},
                         .listener = listener,
                         .owner = owner,
                         .timer = g_timeout_add(REPORT_EVERY_MS, report, opening)};
  g_mutex_init(&opening->lock);
  g_application_hold(g_application_get_default());
  g_autoptr(GTask) task = g_task_new(NULL, NULL, take_loaded, opening);
  g_task_set_task_data(task, opening, NULL);
  g_task_run_in_thread(task, load);
  return opening;
}

void bl_opening_cancel(BlOpening *opening) {
  g_clear_handle_id(&opening->timer, g_source_remove);
  g_cancellable_cancel(opening->request.cancellable);
}
