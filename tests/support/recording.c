#include "tests/support/recording.h"

#include <stdio.h>

GSubprocess *start_recording(const char *const *arguments) {
  g_autoptr(GSubprocessLauncher) launcher = test_launcher(G_SUBPROCESS_FLAGS_STDERR_PIPE);
  remove(test_scratch(OUT));
  return test_spawn(launcher, arguments);
}

char *await_success(GSubprocess *process) {
  char *err = NULL;
  g_subprocess_communicate_utf8(process, NULL, NULL, NULL, &err, NULL);
  g_assert_cmpstr(g_subprocess_get_successful(process) ? "" : err, ==, "");
  return err;
}

void await_tracing(TestNode *node) {
  test_node_await(node, "subject:is_traced()", "true");
  test_node_ask(node, "timer:sleep(300)");
}

void await_clean(TestNode *node) {
  test_node_await(node, "subject:dirt()", "[]");
}
