/* The Erlang VMs at hand, with the modules in tests/erlang. */
#pragma once

#include "tests/support/program.h"

/* "system" is the erl on PATH. Ends with NULL. */
extern const char *const test_releases[];

/* Compiles the modules, and returns the release's erl. NULL, with the test skipped, if it is not there. */
const char *test_prepare_vm(const char *release);

void test_compile(const char *erl, const char *module);

/* As test_prepare_vm(), with one more module that few tests need. */
const char *test_prepare_module(const char *release, const char *module);

#define ERL(erl, ...) RUN(erl, "-noshell", "+S", "4:4", "-pa", ".", "-run", __VA_ARGS__)

/* Takes the run. */
void assert_recorded(TestRun run);

/* If not, the test is skipped. It is asked before a run, so that no result can decide it. */
bool test_has_two_free_cores(void);
