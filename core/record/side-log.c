#include "core/record/side-log.h"

#include "core/record/plan.h"

#include <glib-unix.h>
#include <sys/prctl.h>
#include <sys/wait.h>

enum { MOST_BYTES = 64 << 20 };

BlSideLog *bl_side_log_new(const char *command, const char *folder, GError **error) {
  BlSpool spool;
  if (!bl_spool_open(&spool, folder, error))
    return NULL;
  BlSideLog *log = g_new(BlSideLog, 1);
  *log = (BlSideLog){g_strdup(command), spool, g_array_new(FALSE, FALSE, sizeof(int64_t)), 0, -1};
  return log;
}

void bl_side_log_free(BlSideLog *log) {
  bl_side_log_stop(log);
  bl_spool_close(&log->spool);
  g_array_unref(log->line_times);
  g_free(log->command);
  g_free(log);
}

/* A group of its own keeps Ctrl+C from it, and lets a whole pipeline be ended. */
static void set_apart(gpointer data) {
  setpgid(0, 0);
  prctl(PR_SET_PDEATHSIG, SIGKILL);
}

void bl_side_log_start(BlSideLog *log) {
  g_auto(GStrv) environment = g_environ_unsetenv(g_get_environ(), BL_COOKIE_VARIABLE);
  if (g_spawn_async_with_pipes(NULL, (char *[]){"/bin/sh", "-c", log->command, NULL}, environment,
                               G_SPAWN_DO_NOT_REAP_CHILD, set_apart, NULL, &log->pid, NULL, &log->output,
                               NULL, NULL))
    g_unix_set_fd_nonblocking(log->output, TRUE, NULL);
}

void bl_side_log_read(BlSideLog *log) {
  char bytes[1 << 16];
  ssize_t count = log->pid && log->spool.size < MOST_BYTES ? read(log->output, bytes, sizeof bytes) : 0;
  int64_t now_ns = g_get_real_time() * 1000;
  for (ssize_t i = 0; i < count; i++)
    if (bytes[i] == '\n')
      g_array_append_val(log->line_times, now_ns);
  bl_spool_write(&log->spool, bytes, (size_t)MAX(count, 0));
}

void bl_side_log_stop(BlSideLog *log) {
  if (!log->pid)
    return;
  kill(-log->pid, SIGKILL);
  bl_side_log_read(log);
  waitpid(log->pid, NULL, 0);
  close(log->output);
  log->pid = 0;
}
