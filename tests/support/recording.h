/* Runs `beamline record` on the tests' nodes. */
#pragma once

#include "tests/support/nodes.h"

#define OUT "out.beamline"
#define A "a@127.0.0.1"
#define B "b@127.0.0.1"
#define RECORD(...) BEAMLINE("record", "-f", "-o", OUT, __VA_ARGS__)
#define START(...)                                                                                           \
  start_recording((const char *[]){test_beamline(), "record", "-f", "-o", OUT, __VA_ARGS__, NULL})

GSubprocess *start_recording(const char *const *arguments);

/* Records `erl +S 2:2 -run CALL` into OUT, which has to succeed. Both texts are words between spaces. */
TestRun record_call(const char *erl, const char *options, const char *call);

/* The first column of the first row of a query on OUT, or 0 for null. */
double query_number(const char *sql);

/* The message of OUT's first warning with this code, or NULL. It lasts until the program ends. */
const char *find_warning(const char *code);

/* The message of the first finding of this kind in a recording, likewise. */
const char *find_finding(const char *path, const char *kind);

/* Those of the findings above info, between spaces. */
char *dup_serious_kinds(JsonNode *findings);

void add_on_releases(const char *path, const char *const *releases, GTestDataFunc run);

/* Gives what it printed. */
char *await_success(GSubprocess *process);

void await_tracing(TestNode *node);
void await_clean(TestNode *node);
