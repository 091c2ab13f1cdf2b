/* What every test program shares. Each test has a temporary home, with a scratch folder in it. */
#pragma once

#include "core/load/load.h"
#include "core/store/catalog/actor-list.h"

#include <string.h>

void test_init(int *argc, char ***argv);

/* The paths last until the program ends. */
const char *test_source(const char *relative);
const char *test_fixture(const char *name);
const char *test_home(const char *name);
const char *test_scratch(const char *name);

const char *test_write(const char *name, const void *bytes, size_t size);
GBytes *test_read(const char *path);

/* Names in a folder, sorted and joined by spaces. */
char *test_list(const char *folder);

/* Imports the NULL-terminated paths. The test fails if that does. */
BlWorkspace *test_import_paths(const char *const *paths);
#define test_import(...) test_import_paths((const char *[]){__VA_ARGS__})

/* A workspace with a reader and its actor list. */
typedef struct {
  const BlRecording *recording;
  BlReader *reader;
  BlActorList *actor_list;
} TestRecording;

/* Takes the workspace. Clearing it asserts that the reader met no error. */
TestRecording test_recording(BlWorkspace *workspace);
void test_recording_clear(TestRecording *test);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(TestRecording, test_recording_clear)

/* The one actor with this pid or name. */
const BlActor *test_actor(const TestRecording *test, const char *pid_or_name);

/* The message of the first warning with this code, or NULL. */
const char *test_warning(const BlRecording *recording, const char *code);

#define assert_contains(text, part)                                                                          \
  G_STMT_START {                                                                                             \
    if (!(text) || !strstr(text, part))                                                                      \
      g_assert_cmpstr(text, ==, part);                                                                       \
  }                                                                                                          \
  G_STMT_END
