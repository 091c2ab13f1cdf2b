#include "tests/support/container.h"

#include <unistd.h>

bool test_has_containers(void) {
  g_auto(TestRun) run = RUN("sh", "-c", "bwrap --unshare-pid --unshare-net --ro-bind / / --proc /proc true");
  if (run.status != 0)
    g_test_skip("bubblewrap cannot make namespaces here");
  return run.status == 0;
}

GSubprocess *test_container_start(const char *options, const char *line) {
  g_autofree char *script = g_strdup_printf(
      "exec bwrap --die-with-parent --unshare-pid --unshare-net --ro-bind / / --proc /proc --dev /dev %s "
      "--info-fd 3 sh -c \"$0\" 3>container.json",
      options);
  g_autoptr(GSubprocessLauncher) launcher =
      test_launcher(G_SUBPROCESS_FLAGS_STDIN_PIPE | G_SUBPROCESS_FLAGS_STDOUT_PIPE);
  GSubprocess *container = test_spawn(launcher, (const char *[]){"sh", "-c", script, line, NULL});
  g_autoptr(GDataInputStream) lines = g_data_input_stream_new(g_subprocess_get_stdout_pipe(container));
  g_filter_input_stream_set_close_base_stream(G_FILTER_INPUT_STREAM(lines), FALSE);
  g_autofree char *first = g_data_input_stream_read_line(lines, NULL, NULL, NULL);
  g_assert_cmpstr(first, ==, "started");
  return container;
}

GSubprocess *test_container_start_cluster(const char *prefix, int nodes) {
  g_autofree char *line = g_strdup_printf(
      "node() { n=$1; shift; erl -noinput +S 1:1 +sbwt none -pa . -setcookie " TEST_COOKIE
      " -connect_all false -name %s$n@127.0.0.1 -run subject join %s1@127.0.0.1 \"$@\" & }\n"
      "for n in $(seq 2 %d); do node $n; done\n"
      "node 1 -eval '"
      "(fun W() -> length(nodes()) =:= %d orelse (timer:sleep(50) =:= ok andalso W()) end)(), "
      "io:format(\"started~n\")'; wait",
      prefix, prefix, nodes, nodes - 1);
  return test_container_start("--tmpfs /mnt", line);
}

const char *test_container_get_gateway(void) {
  g_auto(TestRun) info = RUN("cat", "container.json");
  g_autoptr(JsonNode) root = json_from_string(info.out, NULL);
  g_autofree char *gateway = g_strdup_printf("env -i PATH=/usr/bin nsenter --target %d --mount --net --pid%s",
                                             (int)test_figure(json_node_get_object(root), "child-pid"),
                                             geteuid() == 0 ? "" : " --user --preserve-credentials");
  return g_intern_string(gateway);
}
