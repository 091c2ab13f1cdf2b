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

/* Gives what it printed. */
char *await_success(GSubprocess *process);

void await_tracing(TestNode *node);
void await_clean(TestNode *node);
