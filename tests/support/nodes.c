#include "tests/support/nodes.h"

enum { POLL_US = 50 * 1000, PATIENCE_POLLS = 600 };

char *test_dup_free_port(void) {
  g_autoptr(GSocket) socket = g_socket_new(G_SOCKET_FAMILY_IPV4, G_SOCKET_TYPE_STREAM, 0, NULL);
  g_autoptr(GSocketAddress) any = g_inet_socket_address_new_from_string("127.0.0.1", 0);
  g_assert_true(g_socket_bind(socket, any, FALSE, NULL));
  g_autoptr(GSocketAddress) bound = g_socket_get_local_address(socket, NULL);
  return g_strdup_printf("%u", g_inet_socket_address_get_port(G_INET_SOCKET_ADDRESS(bound)));
}

void test_start_epmd(void) {
  static GSubprocess *epmd;
  if (epmd)
    return;
  g_autofree char *port = test_dup_free_port();
  g_setenv("ERL_EPMD_PORT", port, TRUE);
  g_setenv("ERL_EPMD_ADDRESS", "127.0.0.1", TRUE);
  g_setenv("BEAMLINE_COOKIE", TEST_COOKIE, TRUE);
  g_autoptr(GSubprocessLauncher) launcher =
      test_launcher(G_SUBPROCESS_FLAGS_STDOUT_SILENCE | G_SUBPROCESS_FLAGS_STDERR_SILENCE);
  epmd = test_spawn(launcher, (const char *[]){"epmd", "-port", port, "-address", "127.0.0.1", NULL});
  for (int attempt = 0, status = 1; status != 0; attempt++) {
    g_assert_cmpint(attempt, <, 1000);
    g_auto(TestRun) names = RUN("epmd", "-port", port, "-names");
    status = names.status;
  }
}

TestNode *test_node_start(const char *erl, const char *flags) {
  test_start_epmd();
  g_autofree char *interface =
      strstr(flags, "inet6") ? g_strdup("{0,0,0,0,0,0,0,1}") : g_strdup("{127,0,0,1}");
  g_autofree char *line = g_strdup_printf("%s -noshell +S 2:2 +sbwt none -pa . -setcookie " TEST_COOKIE
                                          " -start_epmd false -kernel "
                                          "inet_dist_use_interface %s %s -s subject main",
                                          erl, interface, flags);
  g_auto(GStrv) arguments = g_strsplit(line, " ", -1);
  g_autoptr(GSubprocessLauncher) launcher =
      test_launcher(G_SUBPROCESS_FLAGS_STDIN_PIPE | G_SUBPROCESS_FLAGS_STDOUT_PIPE);
  g_subprocess_launcher_setenv(launcher, "TMPDIR", test_scratch(""), TRUE);
  TestNode *node = g_new(TestNode, 1);
  node->process = test_spawn(launcher, (const char *const *)arguments);
  node->answers = g_data_input_stream_new(g_subprocess_get_stdout_pipe(node->process));
  g_assert_cmpstr(test_node_ask(node, "is_alive()"), ==, "true");
  return node;
}

void test_node_stop(TestNode *node) {
  g_subprocess_force_exit(node->process);
  g_subprocess_wait(node->process, NULL, NULL);
  g_object_unref(node->answers);
  g_object_unref(node->process);
  g_free(node);
}

/* Any other line is from the node's log. */
const char *test_node_ask(TestNode *node, const char *expression) {
  g_assert_true(g_output_stream_printf(g_subprocess_get_stdin_pipe(node->process), NULL, NULL, NULL, "%s\n",
                                       expression));
  for (;;) {
    g_autofree char *line = g_data_input_stream_read_line(node->answers, NULL, NULL, NULL);
    if (!line)
      g_error("the node ended when asked %s", expression);
    if (g_str_has_prefix(line, "= "))
      return g_intern_string(line + 2);
  }
}

void test_node_await(TestNode *node, const char *expression, const char *value) {
  const char *answer = test_node_ask(node, expression);
  for (int polls = 0; polls < PATIENCE_POLLS && !g_str_equal(answer, value); polls++) {
    g_usleep(POLL_US);
    answer = test_node_ask(node, expression);
  }
  g_assert_cmpstr(answer, ==, value);
}
