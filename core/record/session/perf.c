#include "core/record/session/perf.h"

#include "core/base/error.h"
#include "core/base/units.h"
#include "core/record/session/launch.h"
#include "core/record/session/spool.h"

#include <fcntl.h>
#include <glib-unix.h>
#include <glib/gstdio.h>
#include <sys/stat.h>

#define DATA_PATH "/proc/self/fd/3"
#define MAP_PREFIX "(/tmp/perf-"

enum { DATA_DESCRIPTOR = 3 };

struct BlPerf {
  char *title;
  BlSpoolNames *spools;
  BlSpool data;
  BlSpool remarks;
  GSubprocess *tool;
  int gate; /* A line here lets the command run, and its end makes it give up. */
  bool is_attached;
  char *limit; /* a sentence, or NULL */
};

static void close_gate(BlPerf *perf) {
  if (perf->gate >= 0)
    g_close(perf->gate, NULL);
  perf->gate = -1;
}

void bl_perf_free(BlPerf *perf) {
  close_gate(perf);
  g_clear_object(&perf->tool);
  bl_spool_close(&perf->data);
  bl_spool_close(&perf->remarks);
  g_free(perf->limit);
  g_free(perf->title);
  g_free(perf);
}

/* `output` is NULL for a pipe. */
static GSubprocess *run_tool(BlPerf *perf, const char *const *words, BlSpool *output, GError **error) {
  g_autoptr(GSubprocessLauncher) launcher = g_subprocess_launcher_new(
      G_SUBPROCESS_FLAGS_STDIN_PIPE | (output ? 0 : G_SUBPROCESS_FLAGS_STDOUT_PIPE));
  g_subprocess_launcher_set_child_setup(launcher, bl_launch_leave_terminal, NULL, NULL);
  g_subprocess_launcher_take_fd(launcher, fcntl(fileno(perf->data.file), F_DUPFD_CLOEXEC, 0),
                                DATA_DESCRIPTOR);
  g_subprocess_launcher_take_stderr_fd(launcher, fcntl(fileno(perf->remarks.file), F_DUPFD_CLOEXEC, 0));
  if (output)
    g_subprocess_launcher_take_stdout_fd(launcher, fcntl(fileno(output->file), F_DUPFD_CLOEXEC, 0));
  return g_subprocess_launcher_spawnv(launcher, words, error);
}

static bool launch(BlPerf *perf, const BlRecordPlan *plan, GPid *command, GError **error) {
  g_autofree char *path = g_find_program_in_path("perf");
  if (!path)
    return bl_fail(error, BL_ERROR_INPUT,
                   "There is no perf on the PATH. Debian has it in the package linux-perf.");
  g_autofree char *folder = g_path_get_dirname(perf->spools->target);
  if (!bl_spool_open(&perf->data, perf->spools, error) ||
      !bl_spool_open_scratch(&perf->remarks, folder, error) ||
      !(*command = bl_launch_held(plan, "+JPperf map", &perf->gate, error)))
    return false;
  g_autofree char *pid = g_strdup_printf("%d", *command);
  const char *words[] = {
      path, "record", "-e", "cpu-clock", "-F", "499", "-g", "--no-buildid",   "--no-buildid-cache",
      "-p", pid,      "-o", DATA_PATH,   "--", "sh",  "-c", "echo; exec cat", NULL};
  return (perf->tool = run_tool(perf, words, NULL, error)) != NULL;
}

BlPerf *bl_perf_start(const BlRecordPlan *plan, BlSpoolNames *spools, GPid *command, GError **error) {
  BlPerf *perf = g_new(BlPerf, 1);
  *perf = (BlPerf){.title = g_path_get_basename(plan->command[0]), .spools = spools, .gate = -1};
  if (!launch(perf, plan, command, error))
    g_clear_pointer(&perf, bl_perf_free);
  return perf;
}

BlPerfStatus bl_perf_tend(BlPerf *perf, bool should_stop) {
  char byte = 0;
  g_autoptr(GError) failure = NULL;
  gssize count = g_pollable_input_stream_read_nonblocking(
      G_POLLABLE_INPUT_STREAM(g_subprocess_get_stdout_pipe(perf->tool)), &byte, 1, NULL, &failure);
  bool is_over = count <= 0 && !g_error_matches(failure, G_IO_ERROR, G_IO_ERROR_WOULD_BLOCK);
  if (count > 0 && perf->gate >= 0)
    perf->is_attached = write(perf->gate, "\n", 1) == 1;
  if (count > 0 || is_over)
    close_gate(perf);
  if (should_stop)
    g_output_stream_close(g_subprocess_get_stdin_pipe(perf->tool), NULL, NULL);
  struct stat status = {0};
  fstat(fileno(perf->data.file), &status);
  return (BlPerfStatus){perf->is_attached, is_over, status.st_size};
}

void bl_perf_note_limit(BlPerf *perf, const BlRecordPlan *plan, bool is_by_size) {
  if (!perf->limit && (is_by_size || !plan->is_duration_given))
    perf->limit = g_strdup_printf("%s was recorded for only %s; %s raises that limit.", perf->title,
                                  is_by_size ? bl_format_bytes(plan->max_size).text
                                             : bl_format_duration(plan->duration_ns).text,
                                  is_by_size ? "--max-size" : "--duration");
}

static bool explain_failure(BlPerf *perf, GError **error) {
  enum { QUOTED_BYTES = 300 };
  g_autofree char *path = bl_spool_dup_path(&perf->remarks);
  g_autofree char *said = NULL;
  g_file_get_contents(path, &said, NULL, NULL);
  if (said && strstr(said, "perf_event_paranoid"))
    return bl_fail(error, BL_ERROR_INPUT,
                   "This user may not run perf. Allow it with “sudo sysctl kernel.perf_event_paranoid=1”, or "
                   "record as root.");
  g_autofree char *quote =
      g_utf8_make_valid(said ? said : "", said ? (gssize)strnlen(said, QUOTED_BYTES) : 0);
  return bl_fail(error, BL_ERROR_INPUT, "perf could not record %s. It said: %s", perf->title,
                 *quote ? g_strstrip(g_strdelimit(quote, "\n", ' ')) : "nothing.");
}

/* Each VM has written its functions' names there, a few megabytes, and nobody else will remove them. */
static void remove_maps(const char *script_path) {
  g_autoptr(GMappedFile) script = g_mapped_file_new(script_path, FALSE, NULL);
  const char *at = script ? g_mapped_file_get_contents(script) : NULL;
  const char *end = at ? at + g_mapped_file_get_length(script) : NULL;
  g_autoptr(GHashTable) removed = g_hash_table_new(NULL, NULL);
  while (at && (at = memmem(at, (size_t)(end - at), MAP_PREFIX, strlen(MAP_PREFIX)))) {
    guint pid = 0;
    for (at += strlen(MAP_PREFIX); at < end && g_ascii_isdigit(*at); at++)
      pid = pid * 10 + (guint)(*at - '0');
    g_autofree char *path =
        g_hash_table_add(removed, GUINT_TO_POINTER(pid)) ? g_strdup_printf("/tmp/perf-%u.map", pid) : NULL;
    if (path)
      g_unlink(path);
  }
}

BlWorkspace *bl_perf_save(BlPerf *perf, const char *target, BlProgress *progress, GCancellable *cancellable,
                          GError **error) {
  g_subprocess_wait(perf->tool, NULL, NULL);
  BlSpool script = {0};
  if (!(perf->is_attached || explain_failure(perf, error)) || !bl_spool_open(&script, perf->spools, error))
    return NULL;
  g_autoptr(GSubprocess) tool = run_tool(
      perf, (const char *[]){"perf", "script", "-f", "--no-inline", "-i", DATA_PATH, NULL}, &script, error);
  g_autofree char *path = bl_spool_dup_path(&script);
  BlLoadRequest request = {.paths = (const char *[]){path, NULL},
                           .progress = progress,
                           .cancellable = cancellable,
                           .names = (const char *[]){"The output of perf"},
                           .title = perf->title,
                           .limit = perf->limit};
  bool is_written = tool && (g_subprocess_wait_check(tool, NULL, NULL) || explain_failure(perf, error));
  if (is_written)
    bl_spool_close(&perf->data);
  BlWorkspace *workspace = is_written ? bl_load_import(&request, target, error) : NULL;
  if (is_written && error && g_error_matches(*error, BL_ERROR, BL_ERROR_OUTPUT)) {
    bl_spool_keep(&script);
    bl_spool_tell_kept(error, target);
  }
  remove_maps(path);
  bl_spool_close(&script);
  return workspace;
}
