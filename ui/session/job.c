#include "ui/session/job.h"

#include "ui/session/discard.h"
#include "ui/session/session.h"

typedef struct {
  BlJob *job; /* NULL once the job has been freed */
  BlJobKind kind;
  BlWorkspace *workspace;
  GCancellable *cancellable;
  gpointer input;
  gpointer result;
  GError *error;
} Run;

struct BlJob {
  BlJobKind kind;
  BlSession *session; /* weak: a widget can be freed after it */
  gpointer owner;
  Run *running;
  gpointer waiting;   /* an input */
  BlWorkspace *asked; /* which that is for */
};

BlJob *bl_job_new(const BlJobKind *kind, BlSession *session, gpointer owner) {
  BlJob *job = g_new(BlJob, 1);
  *job = (BlJob){.kind = *kind, .owner = owner};
  g_set_weak_pointer(&job->session, session);
  return job;
}

void bl_job_cancel(BlJob *job) {
  BL_DISCARD(&job->waiting, job->kind.free_input);
  if (job->running)
    g_cancellable_cancel(job->running->cancellable);
}

void bl_job_free(BlJob *job) {
  bl_job_cancel(job);
  if (job->running)
    job->running->job = NULL;
  if (job->running && job->session)
    bl_session_count_jobs(job->session, -1);
  g_clear_weak_pointer(&job->session);
  g_clear_pointer(&job->asked, bl_workspace_unref);
  g_free(job);
}

bool bl_job_is_busy(const BlJob *job) {
  return job->running != NULL;
}

static void work(GTask *task, gpointer source, gpointer data, GCancellable *cancellable) {
  Run *run = data;
  BlReader *reader = bl_workspace_borrow(run->workspace, run->cancellable);
  run->result = run->kind.run(reader, run->input);
  bl_reader_check(reader, &run->error);
  bl_reader_give_back(reader);
  g_task_return_boolean(task, TRUE);
}

static void launch_waiting(BlJob *job);

static void finish(GObject *source, GAsyncResult *task, gpointer data) {
  Run *run = data;
  BlJob *job = run->job;
  if (job) {
    job->running = NULL;
    launch_waiting(job);
    bl_session_count_jobs(job->session, -1);
  }
  if (job && !g_cancellable_is_cancelled(run->cancellable) &&
      run->workspace == bl_session_get_workspace(job->session)) {
    if (run->error)
      bl_session_report_failure(job->session, run->error->message);
    else
      job->kind.done(job->owner, g_steal_pointer(&run->result));
  }
  BL_DISCARD(&run->result, run->kind.free_result);
  g_clear_error(&run->error);
  BL_DISCARD(&run->input, run->kind.free_input);
  g_object_unref(run->cancellable);
  bl_workspace_unref(run->workspace);
  g_free(run);
}

static void launch_waiting(BlJob *job) {
  if (job->running || !job->waiting)
    return;
  bl_session_count_jobs(job->session, 1);
  job->running = g_new(Run, 1);
  *job->running = (Run){.job = job,
                        .kind = job->kind,
                        .workspace = g_steal_pointer(&job->asked),
                        .cancellable = g_cancellable_new(),
                        .input = g_steal_pointer(&job->waiting)};
  g_autoptr(GTask) task = g_task_new(NULL, NULL, finish, job->running);
  g_task_set_task_data(task, job->running, NULL);
  g_task_run_in_thread(task, work);
}

void bl_job_queue(BlJob *job, gpointer input) {
  BL_DISCARD(&job->waiting, job->kind.free_input);
  job->waiting = input;
  g_clear_pointer(&job->asked, bl_workspace_unref);
  job->asked = bl_workspace_ref(bl_session_get_workspace(job->session));
  launch_waiting(job);
}

void bl_job_start(BlJob *job, gpointer input) {
  bl_job_cancel(job);
  bl_job_queue(job, input);
}
