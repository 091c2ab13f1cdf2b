/* A program in namespaces of its own, as in a container: no network but its loopback, and a read-only root.
 */
#pragma once

#include "tests/support/recording.h"

/* False, with the test skipped, where bubblewrap cannot make namespaces. */
bool test_has_containers(void);

/* Runs a line of shell in the scratch folder, with more of bubblewrap's options. It has to print "started".
 */
GSubprocess *test_container_start(const char *options, const char *line);

/* Connected nodes in a container, named PREFIX1@127.0.0.1 and so on. */
GSubprocess *test_container_start_cluster(const char *prefix, int nodes);

/* The command that runs a program in the container that was started last, for --via. It lasts until the
 * program ends. */
const char *test_container_get_gateway(void);
