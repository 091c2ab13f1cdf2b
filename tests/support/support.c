#include "tests/support/support.h"

#include "core/base/warnings.h"

#include <ftw.h>
#include <locale.h>
#include <signal.h>
#include <stdio.h>

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place) {
  return remove(path);
}

static void remove_home(void) {
  nftw(g_get_home_dir(), remove_entry, 16, FTW_DEPTH | FTW_PHYS);
}

/* GLib can isolate each test itself, but then it leaks the folders' names. */
void test_init(int *argc, char ***argv) {
  g_autofree char *home = g_dir_make_tmp("beamline-test-XXXXXX", NULL);
  g_assert_nonnull(home);
  g_setenv("HOME", home, TRUE);
  g_unsetenv("XDG_CACHE_HOME");
  g_unsetenv("XDG_STATE_HOME");
  g_assert_cmpstr(g_get_home_dir(), ==, home);
  atexit(remove_home);
  /* A shell has a background job ignore these, and the programs under test would inherit that. */
  signal(SIGINT, SIG_DFL);
  signal(SIGQUIT, SIG_DFL);
  setlocale(LC_ALL, "C.UTF-8");
  g_test_init(argc, argv, NULL);
}

static const char *keep(char *path) {
  const char *kept = g_intern_string(path);
  g_free(path);
  return kept;
}

const char *test_source(const char *relative) {
  return keep(g_build_filename(g_getenv("BEAMLINE_SOURCE"), relative, NULL));
}

const char *test_fixture(const char *name) {
  return keep(g_build_filename(test_source("tests/fixtures"), name, NULL));
}

const char *test_home(const char *name) {
  return keep(g_build_filename(g_get_home_dir(), g_test_get_path(), name, NULL));
}

const char *test_scratch(const char *name) {
  const char *path = keep(g_build_filename(test_home("scratch"), name, NULL));
  g_autofree char *folder = *name ? g_path_get_dirname(path) : g_strdup(path);
  g_assert_cmpint(g_mkdir_with_parents(folder, 0700), ==, 0);
  return path;
}

const char *test_write(const char *name, const void *bytes, size_t size) {
  const char *path = test_scratch(name);
  g_assert_true(g_file_set_contents_full(path, size ? bytes : "", (gssize)size,
                                         G_FILE_SET_CONTENTS_CONSISTENT, 0600, NULL));
  return path;
}

GBytes *test_read(const char *path) {
  g_autoptr(GError) error = NULL;
  g_autoptr(GFile) file = g_file_new_for_path(path);
  GBytes *bytes = g_file_load_bytes(file, NULL, NULL, &error);
  g_assert_no_error(error);
  return bytes;
}

static int compare_names(gconstpointer a, gconstpointer b) {
  return g_strcmp0(*(char *const *)a, *(char *const *)b);
}

char *test_list(const char *folder) {
  g_autoptr(GDir) listing = g_dir_open(folder, 0, NULL);
  g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
  for (const char *name; listing && (name = g_dir_read_name(listing));)
    g_ptr_array_add(names, g_strdup(name));
  g_ptr_array_sort(names, compare_names);
  g_ptr_array_add(names, NULL);
  return g_strjoinv(" ", (char **)names->pdata);
}

BlWorkspace *test_import_paths(const char *const *paths) {
  g_autoptr(GError) error = NULL;
  BlWorkspace *workspace =
      bl_load_import(&(BlLoadRequest){.paths = paths}, test_scratch("test.beamline"), &error);
  g_assert_no_error(error);
  return workspace;
}

TestRecording test_recording(BlWorkspace *workspace) {
  BlReader *reader = bl_workspace_borrow(workspace, NULL);
  bl_workspace_unref(workspace);
  return (TestRecording){bl_reader_get_recording(reader), reader, bl_actor_list_load(reader)};
}

void test_recording_clear(TestRecording *test) {
  g_autoptr(GError) error = NULL;
  bl_reader_check(test->reader, &error);
  g_assert_no_error(error);
  bl_actor_list_unref(test->actor_list);
  bl_reader_give_back(test->reader);
}

const BlActor *test_actor(const TestRecording *test, const char *pid_or_name) {
  const BlActor *found = NULL;
  for (uint32_t id = 1; id < test->actor_list->limit; id++) {
    const BlActor *actor = &test->actor_list->actors[id];
    if (g_str_equal(actor->pid, pid_or_name) || g_strcmp0(actor->name, pid_or_name) == 0) {
      g_assert_null(found);
      found = actor;
    }
  }
  g_assert_nonnull(found);
  return found;
}

const char *test_warning(const BlRecording *recording, const char *code) {
  for (guint i = 0; i < recording->warnings->len; i++)
    if (g_str_equal(((const BlWarning *)recording->warnings->pdata[i])->code, code))
      return ((const BlWarning *)recording->warnings->pdata[i])->message;
  return NULL;
}
