/* No cookie and no command line reaches a workspace, a spool or a report. */
#include "tests/support/recording.h"

#include <glib/gstdio.h>
#include <signal.h>

static void assert_not_in(const char *name, const char *secret) {
  g_autoptr(GBytes) bytes = test_read(test_scratch(name));
  g_assert_null(memmem(g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes), secret, strlen(secret)));
}

static void assert_not_kept(const char *secret) {
  assert_ends(BEAMLINE("export", "report", OUT, "-o", "out.html"), 0, "");
  assert_not_in(OUT, secret);
  assert_not_in("out.html", secret);
}

/* As a remote shell has it: the cookie comes back as a value, alone and in each place of a tuple. */
#define SHOW_COOKIE                                                                                          \
  "C = erpc:call('" A "', erlang, get_cookie, []), "                                                         \
  "erpc:call('" A                                                                                            \
  "', fun() -> [self() ! M || M <- [C, {C, 1}, {shell_rep, {C}}, {ok, C}, {'$gen_cast', C}]], "              \
  "spawn(fun() -> exit(C) end), spawn(fun() -> exit({C, C}) end), timer:sleep(50) end), done"

static void test_cookie(gconstpointer release) {
  const char *erl = test_prepare_vm(release);
  g_autoptr(TestNode) a = erl ? test_node_start(erl, "-name " A) : NULL;
  g_autoptr(TestNode) b = erl ? test_node_start(erl, "-name " B) : NULL;
  for (const char *const *backend = (const char *[]){"nif", "bifs", NULL}; erl && *backend; backend++) {
    g_autoptr(GSubprocess) recording = START("--node", A, "--node", B, "--backend", *backend);
    await_tracing(a);
    await_tracing(b);
    test_node_ask(b, SHOW_COOKIE);
    g_usleep(G_USEC_PER_SEC);
    assert_not_in(OUT ".1.spool", TEST_COOKIE);
    assert_not_in(OUT ".2.spool", TEST_COOKIE);
    g_subprocess_send_signal(recording, SIGINT);
    g_free(await_success(recording));
    g_assert_cmpfloat(
        query_number("SELECT count(*) FROM messages WHERE label = '{shell_rep,{_}}' AND direction = 'send'"),
        ==, 1);
    assert_not_kept(TEST_COOKIE);
    await_clean(a);
    await_clean(b);
  }
}

static void test_port_commands(void) {
  const char *erl = test_prepare_module("system", "hazards");
  assert_recorded(ERL(erl, "hazards", "trace", "port_secret"));
  assert_ends(BEAMLINE("import", "hazards.trc", "-o", OUT), 0, "");
  for (const char *const *options = (const char *[]){"", "--backend bifs", NULL};; options++) {
    g_assert_cmpfloat(query_number("SELECT count(*) FROM ports WHERE driver = 'true'"), ==, 1);
    assert_not_kept("SECRET");
    if (!*options)
      break;
    g_auto(TestRun) run = record_call(erl, *options, "hazards main port_secret");
  }
}

static void test_log_commands(void) {
  assert_ends(RECORD("--log", "TOKEN=SECRET sh -c 'echo depth; echo 1; echo 2' admin:SECRET", "--",
                     test_prepare_vm("system"), "-noshell", "-eval", "timer:sleep(500), halt()."),
              0, "saved");
  g_assert_cmpfloat(query_number("SELECT count(*) FROM series WHERE name = 'depth'"), ==, 1);
  assert_not_kept("SECRET");
}

static void test_force_keeps_the_mode(void) {
  const char *trace = test_fixture("signals_otp25.trc");
  GStatBuf status;
  assert_ends(BEAMLINE("import", trace, "-o", OUT), 0, "");
  g_chmod(test_scratch(OUT), 0600);
  test_write(OUT "-wal", "old pages", 9);
  assert_ends(BEAMLINE("import", trace, "-o", OUT, "--force"), 0, "");
  g_assert_cmpint(g_stat(test_scratch(OUT), &status), ==, 0);
  g_assert_cmpint(status.st_mode & 0777, ==, 0600);
  g_assert_false(g_file_test(test_scratch(OUT "-wal"), G_FILE_TEST_EXISTS));
}

static void test_cookie_in_the_configuration_folder(void) {
  g_autoptr(TestNode) node = test_node_start(test_prepare_vm("system"), "-name " A);
  const char *script =
      "mkdir -p config/erlang && echo " TEST_COOKIE " >config/erlang/.erlang.cookie && "
      "chmod 400 config/erlang/.erlang.cookie && unset BEAMLINE_COOKIE && XDG_CONFIG_HOME=$PWD/config "
      "exec \"$0\" record -o " OUT " --node " A " --duration 300ms";
  assert_ends(RUN("sh", "-c", script, test_beamline()), 0, "saved");
}

int main(int argc, char **argv) {
  test_init(&argc, &argv);
  add_on_releases("/secrets/cookie", (const char *[]){"system", "29", NULL}, test_cookie);
  g_test_add_func("/secrets/port-commands", test_port_commands);
  g_test_add_func("/secrets/log-commands", test_log_commands);
  g_test_add_func("/secrets/force-keeps-the-mode", test_force_keeps_the_mode);
  g_test_add_func("/secrets/cookie-in-the-configuration-folder", test_cookie_in_the_configuration_folder);
  return g_test_run();
}
