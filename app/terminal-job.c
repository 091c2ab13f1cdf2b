#include "app/terminal-job.h"

#include <glib-unix.h>
#include <stdbool.h>
#include <stdio.h>
#include <unistd.h>

enum { REDRAW_MS = 100, BAR_WIDTH = 16 };

#define CLEAR_LINE "\r\033[K"

typedef struct {
  BlTerminalJob job;
  gpointer data;
  BlProgress *progress;
  GCancellable *cancellable;
  bool is_done;
  bool has_drawn;
  int caught_signal;
} Run;

typedef struct {
  Run *run;
  int number;
  guint source;
} Trap;

static void work(GTask *task, gpointer source, gpointer data, GCancellable *cancellable) {
  Run *run = data;
  run->job(run->data, run->progress, run->cancellable);
  g_task_return_boolean(task, TRUE);
}

static void finish(GObject *source, GAsyncResult *result, gpointer run) {
  ((Run *)run)->is_done = true;
}

static gboolean draw(gpointer data) {
  Run *run = data;
  double fraction = bl_progress_fraction(run->progress);
  g_autofree char *text = bl_progress_describe(run->progress);
  fputs(CLEAR_LINE, stderr);
  if (fraction >= 0)
    fprintf(stderr, "[%-*.*s] %3.0f%% ", BAR_WIDTH, (int)(fraction * BAR_WIDTH), "################",
            fraction * 100);
  fputs(text, stderr);
  run->has_drawn = true;
  return G_SOURCE_CONTINUE;
}

static gboolean interrupt(gpointer data) {
  Trap *trap = data;
  trap->run->caught_signal = trap->number;
  g_cancellable_cancel(trap->run->cancellable);
  return G_SOURCE_CONTINUE;
}

void bl_terminal_job_run(BlTerminalJob job, gpointer data) {
  g_autoptr(BlProgress) progress = bl_progress_new();
  g_autoptr(GCancellable) cancellable = g_cancellable_new();
  Run run = {.job = job, .data = data, .progress = progress, .cancellable = cancellable};
  Trap traps[] = {{&run, SIGINT, 0}, {&run, SIGTERM, 0}};
  for (size_t i = 0; i < G_N_ELEMENTS(traps); i++)
    traps[i].source = g_unix_signal_add(traps[i].number, interrupt, &traps[i]);
  guint timer = isatty(STDERR_FILENO) ? g_timeout_add(REDRAW_MS, draw, &run) : 0;
  g_autoptr(GTask) task = g_task_new(NULL, NULL, finish, &run);
  g_task_set_task_data(task, &run, NULL);
  g_task_run_in_thread(task, work);
  while (!run.is_done)
    g_main_context_iteration(NULL, TRUE);
  g_clear_handle_id(&timer, g_source_remove);
  for (size_t i = 0; i < G_N_ELEMENTS(traps); i++)
    g_source_remove(traps[i].source);
  if (run.has_drawn)
    fputs(CLEAR_LINE, stderr);
  /* GIO has turned this off, but `beamline report | head` should end quietly. */
  signal(SIGPIPE, SIG_DFL);
  if (run.caught_signal)
    raise(run.caught_signal);
}
