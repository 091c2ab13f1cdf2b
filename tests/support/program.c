#include "tests/support/program.h"

#include <sys/prctl.h>

void test_run_clear(TestRun *run) {
  g_free(run->out);
  g_free(run->err);
}

const char *test_beamline(void) {
  return g_getenv("BEAMLINE_PROGRAM");
}

GSubprocessLauncher *test_launcher(GSubprocessFlags flags) {
  const char *const settings[][2] = {
      {"HOME", test_home("")},
      {"XDG_RUNTIME_DIR", test_home("")},
      {"LC_ALL", "C.UTF-8"},
      {"G_DEBUG", "fatal-criticals"},
  };
  static const char *const removed[] = {"DISPLAY", "WAYLAND_DISPLAY", "XDG_CONFIG_HOME", "XDG_DATA_HOME",
                                        "ERL_AFLAGS"};
  GSubprocessLauncher *launcher = g_subprocess_launcher_new(flags);
  for (size_t i = 0; i < G_N_ELEMENTS(settings); i++)
    g_subprocess_launcher_setenv(launcher, settings[i][0], settings[i][1], TRUE);
  for (size_t i = 0; i < G_N_ELEMENTS(removed); i++)
    g_subprocess_launcher_unsetenv(launcher, removed[i]);
  g_subprocess_launcher_set_cwd(launcher, test_scratch(""));
  return launcher;
}

static void die_with_parent(gpointer data) {
  prctl(PR_SET_PDEATHSIG, SIGTERM);
}

GSubprocess *test_spawn(GSubprocessLauncher *launcher, const char *const *arguments) {
  g_autoptr(GError) error = NULL;
  g_subprocess_launcher_set_child_setup(launcher, die_with_parent, NULL, NULL);
  GSubprocess *process = g_subprocess_launcher_spawnv(launcher, arguments, &error);
  g_assert_no_error(error);
  return process;
}

static char *dup_terminated(GBytes *bytes) {
  size_t size = 0;
  const char *data = g_bytes_get_data(bytes, &size);
  return g_string_free(g_string_new_len(data, (gssize)size), FALSE);
}

TestRun test_run(const char *const *arguments, GBytes *input) {
  g_autoptr(GError) error = NULL;
  g_autoptr(GSubprocessLauncher) launcher =
      test_launcher(G_SUBPROCESS_FLAGS_STDOUT_PIPE | G_SUBPROCESS_FLAGS_STDERR_PIPE |
                    (input ? G_SUBPROCESS_FLAGS_STDIN_PIPE : 0));
  g_autoptr(GSubprocess) process = g_subprocess_launcher_spawnv(launcher, arguments, &error);
  g_assert_no_error(error);
  g_autoptr(GBytes) out = NULL;
  g_autoptr(GBytes) err = NULL;
  g_subprocess_communicate(process, input, NULL, &out, &err, &error);
  g_assert_no_error(error);
  int status = g_subprocess_get_if_exited(process) ? g_subprocess_get_exit_status(process)
                                                   : -g_subprocess_get_term_sig(process);
  return (TestRun){status, dup_terminated(out), g_bytes_get_size(out), dup_terminated(err)};
}

JsonNode *test_json(const char *const *arguments) {
  g_auto(TestRun) run = test_run(arguments, NULL);
  if (run.status != 0)
    g_error("exit %d: %s", run.status, run.err);
  g_autoptr(GError) error = NULL;
  JsonNode *node = json_from_string(run.out, &error);
  g_assert_no_error(error);
  return node;
}

guint test_count(JsonNode *rows) {
  return json_array_get_length(json_node_get_array(rows));
}

JsonObject *test_row(JsonNode *rows, const char *key, const char *value) {
  JsonObject *found = NULL;
  for (guint i = 0; i < test_count(rows); i++) {
    JsonObject *row = json_array_get_object_element(json_node_get_array(rows), i);
    if (g_strcmp0(json_object_get_string_member(row, key), value) == 0) {
      g_assert_null(found);
      found = row;
    }
  }
  g_assert_nonnull(found);
  return found;
}

int64_t test_figure(JsonObject *row, const char *key) {
  if (g_str_equal(key, "lifetime_ns") && !json_object_has_member(row, key))
    return test_figure(row, "end_ns") - test_figure(row, "start_ns");
  g_assert_true(json_object_has_member(row, key));
  return json_object_get_null_member(row, key) ? BL_UNKNOWN : json_object_get_int_member(row, key);
}

int64_t test_sum(JsonNode *rows, const char *key) {
  int64_t sum = 0;
  for (guint i = 0; i < test_count(rows); i++)
    sum += MAX(test_figure(json_array_get_object_element(json_node_get_array(rows), i), key), 0);
  return sum;
}

JsonObject *test_nth(JsonNode *rows, guint index) {
  g_assert_cmpuint(index, <, test_count(rows));
  return json_array_get_object_element(json_node_get_array(rows), index);
}

const char *test_text(JsonObject *row, const char *key) {
  return json_object_get_string_member(row, key);
}

void assert_ends(TestRun run, int status, const char *part) {
  g_auto(TestRun) owned = run;
  assert_contains(owned.err, part);
  g_assert_cmpint(owned.status, ==, status);
}
