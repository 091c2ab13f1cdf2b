/* The live view in a terminal, from a program that needs no desktop. */
#include "tests/support/recording.h"

#define SPIN "register(spinner, spawn(fun Loop() -> recorded:fib(25), Loop() end))"

static void test_one_screen(void) {
  const char *erl = test_prepare_module("system", "hazards");
  if (!erl)
    return;
  g_autoptr(TestNode) node = test_node_start(erl, "-name " A " +P 1000000");
  test_node_ask(node, "hazards:hibernate(200000), " SPIN);
  g_auto(TestRun) run = BEAMLINE("top", "--pid", g_subprocess_get_identifier(node->process));
  g_test_message("%s", run.out);
  g_assert_cmpint(run.status, ==, 0);
  assert_contains(run.out, "recorded:fib/1");
  g_assert_true(g_regex_match_simple("^Reductions/s .*\n.*spinner", run.out, G_REGEX_MULTILINE, 0));
  test_node_await(node, "whereis(beamline_guard)", "undefined");
}

static void test_terminal(void) {
  static const char script[] =
      "{ timeout 60 sh -c 'until grep -qs spinner screen; do sleep 0.1; done'; printf mq; } | "
      "TERM=xterm timeout 60 script -qefc \"stty rows 40 cols 120; $0 top --node " A "\" screen";
  const char *erl = test_prepare_vm("system");
  if (!erl)
    return;
  g_autoptr(TestNode) node = test_node_start(erl, "-name " A);
  test_node_ask(node, SPIN);
  g_auto(TestRun) run = RUN("sh", "-c", script, test_beamline());
  g_assert_cmpint(run.status, ==, 0);
  assert_contains(run.out, "q quits");
  assert_contains(run.out, "\033[?1049l");
  await_clean(node);
  assert_ends(BEAMLINE("top", "--node", B), 1, "There is no node " B);
}

static void test_no_desktop(void) {
  g_auto(TestRun) libraries = RUN("ldd", test_beamline());
  assert_contains(libraries.out, "libsqlite3");
  g_assert_null(strstr(libraries.out, "libgtk"));
  assert_ends(RUN("cp", test_beamline(), "alone"), 0, "");
  assert_ends(RUN("env", "PATH=/nonexistent", "./alone"), 1, "beamline-window");
}

int main(int argc, char **argv) {
  test_init(&argc, &argv);
  g_test_add_func("/top/one-screen-of-a-large-node", test_one_screen);
  g_test_add_func("/top/terminal", test_terminal);
  g_test_add_func("/top/no-desktop", test_no_desktop);
  return g_test_run();
}
