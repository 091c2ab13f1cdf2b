/* Real nodes on loopback, with an epmd of their own. None outlives the test program. */
#pragma once

#include "tests/support/vm.h"

#define TEST_COOKIE "sesame-5e1f"

/* Starts epmd once, and sets the environment that nodes and Beamline then inherit. */
void test_start_epmd(void);

char *test_dup_free_port(void);

/* A running tests/erlang/subject.erl. */
typedef struct {
  GSubprocess *process;
  GDataInputStream *answers;
} TestNode;

/* `flags` are separated by spaces, and hold its name. */
TestNode *test_node_start(const char *erl, const char *flags);
void test_node_stop(TestNode *node);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TestNode, test_node_stop)

/* The value as Erlang prints it. The text lasts until the program ends. */
const char *test_node_ask(TestNode *node, const char *expression);

/* Fails the test after a generous while. */
void test_node_await(TestNode *node, const char *expression, const char *value);
