/* Runs programs as a user would, with no display. */
#pragma once

#include "tests/support/support.h"

#include <json-glib/json-glib.h>

typedef struct {
  int status; /* the exit code; negative for a signal */
  char *out;
  size_t out_size;
  char *err;
} TestRun;

void test_run_clear(TestRun *run);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(TestRun, test_run_clear)

const char *test_beamline(void);

/* A launcher whose programs use this test's own folders. */
GSubprocessLauncher *test_launcher(GSubprocessFlags flags);

/* It ends with the test program, so a failed assertion leaves nothing running. */
GSubprocess *test_spawn(GSubprocessLauncher *launcher, const char *const *arguments);

/* `input` may be NULL. */
TestRun test_run(const char *const *arguments, GBytes *input);
#define RUN(...) test_run((const char *[]){__VA_ARGS__, NULL}, NULL)
#define BEAMLINE(...) RUN(test_beamline(), __VA_ARGS__)

/* Takes the run, and asserts its exit code and a part of what it said on standard error. */
void assert_ends(TestRun run, int status, const char *part);

/* Runs a command that has to succeed, and parses what it prints. */
JsonNode *test_json(const char *const *arguments);
#define REPORT(...) test_json((const char *[]){test_beamline(), "report", __VA_ARGS__, "--json", NULL})

/* The one row in which `key` is `value`. */
JsonObject *test_row(JsonNode *rows, const char *key, const char *value);

/* BL_UNKNOWN for null. "lifetime_ns" is worked out from the start and the end. */
int64_t test_figure(JsonObject *row, const char *key);
int64_t test_sum(JsonNode *rows, const char *key);
guint test_count(JsonNode *rows);
JsonObject *test_nth(JsonNode *rows, guint index);
const char *test_text(JsonObject *row, const char *key);
