#include "ui/shell/opening.h"

enum { REPORT_EVERY_MS = 120 };

struct BlOpening {
  BlLoadRequest request; /* owns what it points to */
  const BlOpeningListener *listener;
  gpointer owner;
  guint timer;
};

static void load(GTask *task, gpointer source, gpointer data, GCancellable *cancellable) {
  GError *error = NULL;
  BlWorkspace *workspace = bl_load_open(&((BlOpening *)data)->request, &error);
  if (workspace)
    g_task_return_pointer(task, workspace, (GDestroyNotify)bl_workspace_unref);
  else
    g_task_return_error(task, error);
}

static gboolean report(gpointer data) {
  BlOpening *opening = data;
  opening->listener->progress(opening->owner, opening->request.progress);
  return G_SOURCE_CONTINUE;
}

static void finish(GObject *source, GAsyncResult *task, gpointer data) {
  BlOpening *opening = data;
  g_autoptr(GError) error = NULL;
  g_autoptr(BlWorkspace) workspace = g_task_propagate_pointer(G_TASK(task), &error);
  g_clear_handle_id(&opening->timer, g_source_remove);
  if (!g_cancellable_is_cancelled(opening->request.cancellable))
    opening->listener->done(opening->owner, &opening->request, workspace, error);
  g_strfreev((char **)opening->request.paths);
  g_strfreev((char **)opening->request.offsets);
  g_clear_pointer(&opening->request.base, bl_workspace_unref);
  g_free((char *)opening->request.format);
  bl_progress_unref(opening->request.progress);
  g_object_unref(opening->request.cancellable);
  g_free(opening);
  g_application_release(g_application_get_default());
}

BlOpening *bl_opening_start(const BlLoadRequest *request, const BlOpeningListener *listener, gpointer owner) {
  BlOpening *opening = g_new(BlOpening, 1);
  *opening = (BlOpening){.request = {.paths = (const char *const *)g_strdupv((char **)request->paths),
                                     .format = g_strdup(request->format),
                                     .interval_ns = request->interval_ns,
                                     .recovers = request->recovers,
                                     .offsets = (const char *const *)g_strdupv((char **)request->offsets),
                                     .base = request->base ? bl_workspace_ref(request->base) : NULL,
                                     .progress = bl_progress_new(),
                                     .cancellable = g_cancellable_new()},
                         .listener = listener,
                         .owner = owner,
                         .timer = g_timeout_add(REPORT_EVERY_MS, report, opening)};
  g_application_hold(g_application_get_default());
  g_autoptr(GTask) task = g_task_new(NULL, NULL, finish, opening);
  g_task_set_task_data(task, opening, NULL);
  g_task_run_in_thread(task, load);
  return opening;
}

void bl_opening_cancel(BlOpening *opening) {
  g_clear_handle_id(&opening->timer, g_source_remove);
  g_cancellable_cancel(opening->request.cancellable);
}
