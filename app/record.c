#include "app/command.h"

#include "app/record-options.h"
#include "core/base/error.h"
#include "core/base/input.h"
#include "core/features/budget/bursts.h"
#include "core/record/session/recorder.h"

#include <errno.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

enum { POLL_US = 20000, POLLS_PER_REDRAW = 10 };

static BlRecorder *_Atomic running;
static volatile sig_atomic_t command;

/* What the terminal sends has reached the command already. While it is saved, nothing interrupts a recording.
 */
static void pass_on(int number, siginfo_t *info, void *context) {
  int saved = errno;
  if (command && info->si_code <= 0 && info->si_pid != command)
    kill(command, number);
  else if (!command && running)
    bl_recorder_stop(running);
  errno = saved;
}

static void catch_signals(void) {
  const int numbers[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGUSR1, SIGUSR2};
  for (size_t i = 0; i < G_N_ELEMENTS(numbers); i++) {
    struct sigaction before;
    if (sigaction(numbers[i], NULL, &before) == 0 && before.sa_handler != SIG_IGN)
      sigaction(numbers[i], &(struct sigaction){.sa_sigaction = pass_on, .sa_flags = SA_SIGINFO | SA_RESTART},
                NULL);
  }
}

/* The terminal belongs to a command while it runs. */
static void show_progress(BlRecorder *recorder) {
  if (command || !isatty(STDERR_FILENO))
    return;
  BlRecorderStatus status;
  for (int polls = 0; (status = bl_recorder_get_status(recorder)).phase != BL_RECORDER_OVER; polls++) {
    g_autofree char *text = bl_recorder_status_describe(&status);
    if (polls % POLLS_PER_REDRAW == 0)
      fprintf(stderr, "\r\033[K%s · Ctrl+C stops", text);
    g_usleep(POLL_US);
  }
  fputs("\r\033[K", stderr);
}

G_NORETURN static void end_as_command(bool is_saved) {
  int status = 0;
  while (waitpid(command, &status, 0) < 0 && errno == EINTR)
    continue;
  if (WIFSIGNALED(status)) {
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    signal(WTERMSIG(status), SIG_DFL);
    raise(WTERMSIG(status));
  }
  exit(WEXITSTATUS(status) || is_saved ? WEXITSTATUS(status) : BL_EXIT_UNUSABLE);
}

static void print_cost(BlWorkspace *workspace) {
  g_autoptr(BlReader) reader = bl_workspace_borrow(workspace, NULL);
  g_autofree char *cost = bl_budget_describe(reader, BL_SPAN_ALL);
  if (cost)
    bl_command_complain("", cost);
}

static bool record(BlRecordPlan *plan, const char *output, GError **error) {
  catch_signals();
  BlRecorder *recorder = bl_recorder_start(plan, output, error);
  running = recorder;
  if (!recorder)
    return false;
  command = bl_recorder_get_command(recorder);
  show_progress(recorder);
  BlWorkspace *workspace = bl_recorder_save(recorder, NULL, NULL, error);
  bool is_saved = workspace != NULL;
  if (workspace) {
    g_autofree char *summary = bl_recording_describe(bl_workspace_get_recording(workspace));
    g_autofree char *name = g_filename_display_name(output);
    g_autofree char *line = g_strdup_printf("%s: %s", name, summary);
    bl_command_print_warnings(workspace);
    print_cost(workspace);
    bl_command_complain("saved ", line);
    bl_workspace_unref(workspace);
  }
  running = NULL;
  bl_recorder_free(recorder);
  if (command && !is_saved)
    bl_command_complain("", (*error)->message);
  if (command)
    end_as_command(is_saved);
  return is_saved;
}

static bool parse(char **arguments, BlRecordOptions *options, char **output, gboolean *force,
                  GError **error) {
  const GOptionEntry own[] = {
      {"output", 'o', 0, G_OPTION_ARG_FILENAME, output, "The workspace to write", "FILE"},
      {"force", 'f', 0, G_OPTION_ARG_NONE, force, "Replace the output if it exists", NULL},
      {0},
  };
  const BlRecordSyntax syntax = {
      BL_FOR_RECORD, "-o FILE.beamline (--node NAME@HOST... | --via COMMAND... | --pid PID | -- COMMAND...)",
      "Records a command's VM or running nodes, on OTP 25 or later, with nothing installed there.",
      "Conditions: kind=send,receive  kind!=gc  label=reserve  label!=tick  size>1kB  process=db  "
      "process!=db\n"
      "\nExamples:\n"
      "  beamline record -o run.beamline -- mix test\n"
      "  beamline record -o run.beamline --node shop@host --node db@host --duration 10s\n"
      "  beamline record -o run.beamline --via 'kubectl exec -i shop-0 --' --connected\n"
      "  beamline record -o run.beamline --calls app:shop --around Shop.checkout/1 -- mix run bench.exs\n"
      "  beamline record -o run.beamline --mode sample --node shop@host --log 'vmstat 1'\n"
      "  beamline record -o run.beamline --node shop@host --last 30s --trigger 'mailbox>1000'\n"
      "  beamline record -o run.beamline --backend perf -- mix test\n",
      own};
  return bl_record_options_parse(options, &syntax, arguments, error);
}

bool bl_command_record(char **arguments, GError **error) {
  g_auto(BlRecordOptions) options = {0};
  g_autofree char *output = NULL;
  gboolean force = FALSE;
  if (!parse(arguments, &options, &output, &force, error))
    return false;
  if (!output || g_str_equal(output, BL_STANDARD_STREAM))
    return bl_fail(error, BL_ERROR_USAGE, "Name the workspace to write with -o; it has to be a file.");
  g_autoptr(BlRecordPlan) plan = bl_record_plan_new(&options, error);
  if (plan && g_file_test(output, G_FILE_TEST_IS_DIR))
    return bl_fail_to_write(error, output, "it is a folder");
  if (plan && !force && g_file_test(output, G_FILE_TEST_EXISTS))
    return bl_fail(error, BL_ERROR_OUTPUT, "%s already exists; add --force to replace it.", output);
  return plan && record(g_steal_pointer(&plan), output, error);
}
