/* Nodes that are reached through another command, or by their process id. */
#include "tests/support/container.h"

#include <unistd.h>

#define BRIEFLY "--duration", "500ms"

static const char *get_pid(const TestNode *node) {
  return g_subprocess_get_identifier(node->process);
}

static void assert_has_calls(const char *recorder) {
  g_autoptr(JsonNode) nodes = REPORT("nodes", OUT);
  g_assert_cmpstr(test_text(test_nth(nodes, 0), "recorder"), ==, recorder);
  g_autoptr(JsonNode) latency = REPORT("latency", OUT, "--process", "counter");
  g_assert_cmpint(test_sum(latency, "count"), >, 0);
}

static void assert_refused(TestRun run, const char *part) {
  g_assert_cmpstr(strchr(run.err, '\n'), ==, "\n");
  assert_ends(run, 1, part);
}

/* It is given neither the cookie, nor epmd's port, nor an erl. */
static void test_pid(gconstpointer release) {
  const char *erl = test_prepare_vm(release);
  if (!erl)
    return;
  g_autoptr(TestNode) node = test_node_start(erl, "-name " A);
  assert_ends(RUN("sh", "-c", "mkdir -p bin && ln -sf /bin/sh bin"), 0, "");
  g_autofree char *path = g_strconcat("PATH=", test_scratch("bin"), NULL);
  assert_ends(RUN("env", "-u", "BEAMLINE_COOKIE", "-u", "ERL_EPMD_PORT", path, test_beamline(), "record",
                  "-f", "-o", OUT, "--pid", get_pid(node), BRIEFLY),
              0, "saved " OUT ": " A);
  assert_has_calls("nif");
  await_clean(node);
}

static void test_no_epmd(void) {
  const char *erl = test_prepare_vm("system");
  if (!erl)
    return;
  g_autofree char *port = test_dup_free_port();
  g_autofree char *flags = g_strconcat("-name " A " -erl_epmd_port ", port, NULL);
  g_autoptr(TestNode) node = test_node_start(erl, flags);
  assert_ends(RECORD("--via", "env -i", "--pid", get_pid(node), BRIEFLY), 0, "saved");
  assert_has_calls("nif");
}

/* Root's sshd needs a folder and a user, which it gets in a mount namespace. */
static GSubprocess *start_sshd(const char *sshd, const char *port) {
  static const char script[] =
      "for key in host user stranger; do ssh-keygen -q -t ed25519 -N '' -f $key; done\n"
      "printf 'beamline:*:0:0::/:/bin/sh\\nsshd:*:65534:65534::/:/bin/false\\n' >passwd\n"
      "[ $(id -u) != 0 ] || jail='bwrap --die-with-parent --dev-bind / / --tmpfs /run --dir /run/sshd "
      "--ro-bind passwd /etc/passwd'\n"
      "exec $jail \"$0\" -D -e -f /dev/null -h \"$PWD/host\" -o ListenAddress=127.0.0.1:$1 -o PidFile=none "
      "-o AuthorizedKeysFile=\"$PWD/user.pub\" -o StrictModes=no 2>&1";
  g_autoptr(GSubprocessLauncher) launcher = test_launcher(G_SUBPROCESS_FLAGS_STDOUT_PIPE);
  GSubprocess *server = test_spawn(launcher, (const char *[]){"sh", "-c", script, sshd, port, NULL});
  char said[256] = "";
  g_input_stream_read(g_subprocess_get_stdout_pipe(server), said, sizeof said - 1, NULL, NULL);
  assert_contains(g_strchomp(said), "Server listening on 127.0.0.1");
  return server;
}

static char *dup_login(const char *key, const char *port) {
  return g_strdup_printf("ssh -F none -i %s -o IdentitiesOnly=yes -o IdentityAgent=none -o BatchMode=yes -o "
                         "StrictHostKeyChecking=no -o UserKnownHostsFile=known -p %s %s@127.0.0.1",
                         key, port, geteuid() == 0 ? "beamline" : g_get_user_name());
}

static void test_ssh(void) {
  const char *sshd = g_getenv("BEAMLINE_SSHD");
  if (!sshd)
    g_test_skip("sshd is for ./dev test --all");
  const char *erl = sshd && test_has_containers() ? test_prepare_vm("system") : NULL;
  if (!erl)
    return;
  g_autoptr(TestNode) node = test_node_start(erl, "-name " A);
  g_autofree char *port = test_dup_free_port();
  g_autoptr(GSubprocess) server = start_sshd(sshd, port);
  g_autofree char *user = dup_login("user", port);
  g_autofree char *stranger = dup_login("stranger", port);
  assert_ends(RECORD("--via", user, "--pid", get_pid(node), "--mailbox", "it's $(odd)", BRIEFLY), 0, "saved");
  assert_has_calls("nif");
  await_clean(node);
  assert_refused(RECORD("--via", stranger), "Permission denied");
  g_subprocess_force_exit(server);
}

static void test_release_in_a_container(void) {
  static const char project[] = "defmodule Shop.Project do\n use Mix.Project\n def project, do: [app: :shop, "
                                "version: \"1.0.0\"]\nend\n";
  if (!test_has_containers() || !test_prepare_vm("system"))
    return;
  test_write("mix.exs", project, strlen(project));
  assert_ends(
      RUN("sh", "-c", "mkdir src && cp \"$0\" src && mix release", test_source("tests/erlang/recorded.erl")),
      0, "");
  g_autoptr(GSubprocess) container =
      test_container_start("--tmpfs /usr/lib/erlang --tmpfs /usr/lib/elixir --remount-ro /dev --tmpfs /mnt",
                           "RELEASE_DISTRIBUTION=name RELEASE_NODE=shop@127.0.0.1 "
                           "ERL_AFLAGS='-s recorded serve -eval io:fwrite(started),io:nl()' exec "
                           "_build/dev/rel/shop/bin/shop start");
  assert_ends(RECORD("--via", test_container_get_gateway(), BRIEFLY), 0, "shop@127.0.0.1");
  assert_has_calls("nif");
  g_subprocess_force_exit(container);
}

#define ERL_INSIDE "erl -noshell -noinput -pa . -setcookie " TEST_COOKIE " -s recorded serve "
#define SAYS_STARTED " -eval 'io:format(\"started~n\")'"

static void test_nowhere_to_write(void) {
  if (!test_has_containers() || !test_prepare_vm("system"))
    return;
  g_autoptr(GSubprocess) container =
      test_container_start("--remount-ro /dev", ERL_INSIDE "-name " A SAYS_STARTED);
  assert_ends(RECORD("--via", test_container_get_gateway(), BRIEFLY), 0, "no folder could be written to");
  assert_has_calls("bifs");
  g_subprocess_force_exit(container);
}

static void test_nowhere_to_run_from(void) {
  if (geteuid() != 0)
    g_test_skip("only root can mount a folder with noexec");
  if (geteuid() != 0 || !test_has_containers() || !test_prepare_vm("system"))
    return;
  g_autoptr(GSubprocess) container = test_container_start(
      "--remount-ro /dev",
      "mount -t tmpfs -o noexec none /mnt && TMPDIR=/mnt " ERL_INSIDE "-name " A SAYS_STARTED);
  assert_ends(RECORD("--via", test_container_get_gateway(), BRIEFLY), 0, "saved");
  assert_has_calls("nif");
  g_subprocess_force_exit(container);
}

static void test_choice_of_vm(void) {
  static const char *const cases[][2] = {{"echo started; exec cat", "No Erlang VM is running there."},
                                         {ERL_INSIDE SAYS_STARTED, "has no distribution"},
                                         {ERL_INSIDE "-name " A SAYS_STARTED " | { read -r _; " ERL_INSIDE
                                                     "-name " B SAYS_STARTED "; }",
                                          "There are 2 nodes; choose one with --pid: "}};
  for (size_t i = 0; i < G_N_ELEMENTS(cases) && test_has_containers() && test_prepare_vm("system"); i++) {
    g_autoptr(GSubprocess) container = test_container_start("", cases[i][0]);
    assert_refused(RECORD("--via", test_container_get_gateway()), cases[i][1]);
    if (i == 2)
      assert_ends(RECORD("--via", test_container_get_gateway(), "--node", B, BRIEFLY), 0, OUT ": " B);
    g_subprocess_force_exit(container);
  }
}

static void test_commands_that_do_not_get_there(void) {
  assert_refused(RECORD("--via", "no-such-program"), "no-such-program");
  assert_refused(RECORD("--via", "env PATH=/nonexistent"), "No such file or directory");
  assert_refused(RECORD("--via", "sh -c 'exec \"$0\" </dev/null'"), "has to pass standard input on");
  assert_ends(RECORD("--via", "ssh 'host"), 2, "--via");
  assert_ends(RECORD("--pid", "1; ls"), 2, "--pid");
}

/* The pipe ends in a cat, which is stopped or killed. */
static void test_pipe(gconstpointer signal) {
  const char *erl = test_prepare_vm("system");
  if (!erl)
    return;
  g_autoptr(TestNode) node = test_node_start(erl, "-name " A);
  g_autoptr(GSubprocess) recorder =
      START("--via", "sh -c '\"$0\" | sh -c \"echo \\$$ >cat.pid; exec cat\"'", "--pid", get_pid(node));
  await_tracing(node);
  test_node_ask(node, "timer:sleep(500)");
  assert_ends(RUN("sh", "-c", "kill -$0 $(cat cat.pid)", signal), 0, "");
  g_autofree char *said = await_success(recorder);
  await_clean(node);
  g_auto(TestRun) killed = RUN("sh", "-c", "[ $0 = KILL ] || kill -KILL $(cat cat.pid)", signal);
  assert_has_calls("nif");
  g_assert_nonnull(find_warning("node_lost"));
}

int main(int argc, char **argv) {
  test_init(&argc, &argv);
  add_on_releases("/via/pid", (const char *[]){"system", "27", "29", NULL}, test_pid);
  g_test_add_func("/via/no-epmd", test_no_epmd);
  g_test_add_func("/via/ssh", test_ssh);
  g_test_add_func("/via/release-in-a-container", test_release_in_a_container);
  g_test_add_func("/via/nowhere-to-write", test_nowhere_to_write);
  g_test_add_func("/via/nowhere-to-run-from", test_nowhere_to_run_from);
  g_test_add_func("/via/choice-of-vm", test_choice_of_vm);
  g_test_add_func("/via/commands-that-do-not-get-there", test_commands_that_do_not_get_there);
  g_test_add_data_func("/via/broken-pipe", "KILL", test_pipe);
  if (g_test_slow())
    g_test_add_data_func("/via/stalled-pipe", "STOP", test_pipe);
  return g_test_run();
}
