#include "core/record/session/side-log.h"

#include "core/import/importer.h"
#include "core/model/names.h"
#include "core/record/options/plan.h"

#include <glib-unix.h>
#include <sys/prctl.h>
#include <sys/wait.h>

enum { MOST_BYTES = 64 << 20 };

static void mark_time(BlSpool *spool) {
  g_autofree char *line =
      g_strdup_printf(BL_LOG_TIME_MARK "%" G_GINT64_FORMAT "\n", g_get_real_time() * 1000);
  bl_spool_write(spool, line, strlen(line));
}

BlSideLog *bl_side_log_new(const char *command, BlSpoolNames *spools, GError **error) {
  BlSpool spool;
  if (!bl_spool_open(&spool, spools, error))
    return NULL;
  mark_time(&spool);
  BlSideLog *log = g_new(BlSideLog, 1);
  *log = (BlSideLog){g_strdup(command), bl_command_dup_program(command), spool, .output = -1};
  return log;
}

void bl_side_log_free(BlSideLog *log) {
  bl_side_log_stop(log);
  bl_spool_close(&log->spool);
  g_free(log->program);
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
  log->is_cut = log->spool.size >= MOST_BYTES;
  ssize_t count = log->pid && !log->is_cut ? read(log->output, bytes, sizeof bytes) : 0;
  if (count <= 0)
    return;
  /* The mark goes before the first line that starts in these bytes. */
  const char *line_feed = log->is_within_line ? memchr(bytes, '\n', (size_t)count) : NULL;
  size_t before = line_feed ? (size_t)(line_feed + 1 - bytes) : 0;
  bl_spool_write(&log->spool, bytes, before);
  if (line_feed || !log->is_within_line)
    mark_time(&log->spool);
  bl_spool_write(&log->spool, bytes + before, (size_t)count - before);
  log->is_within_line = bytes[count - 1] != '\n';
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
