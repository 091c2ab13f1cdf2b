/* Clients are run before and after their migration, and have to give the same results and effects. */
#include "tests/support/recording.h"

#include <glib/gstdio.h>

static char *dup_file(const char *name) {
  g_autoptr(GBytes) bytes = test_read(test_scratch(name));
  return g_strndup(g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes));
}

static void write_file(const char *name, const char *text) {
  test_write(name, text, strlen(text));
}

static const char *prepare(void) {
  assert_ends(RUN("cp", "-r", test_fixture("migrate"), "src"), 0, "");
  return test_prepare_module("system", "migration");
}

static char *run_client(const char *erl, const char *api, const char *client) {
  g_auto(TestRun) run = RUN(erl, "-noshell", "-run", "migration", "run", "src", "new_api", api, client);
  g_assert_cmpstr(run.status == 0 ? "" : run.out, ==, "");
  return g_steal_pointer(&run.out);
}

static void test_rules_and_hard_cases(void) {
  const char *erl = prepare();
  if (!erl)
    return;
  g_autofree char *before = run_client(erl, "old_api", "client");
  g_assert_null(strstr(before, "crashed"));
  g_chmod(test_scratch("src/client.erl"), 0664);
  g_auto(TestRun) diff =
      BEAMLINE("migrate", "--adapter", "src/old_api.erl", "src/client.erl", "src/client.hrl");
  assert_ends(RUN("grep", "-q", "old_api:same(16#FF", "src/client.erl"), 0, "");
  assert_contains(diff.out, "--- src/client.hrl\n+++ src/client.hrl\n");
  assert_contains(diff.err, "src/client.erl:142: the macro ?API builds a call of old_api\n");
  assert_contains(diff.err, "src/client.erl:142: the module of this call of same/2 is computed\n");
  assert_ends(BEAMLINE("migrate", "--adapter", "src/old_api.erl", "--write", "src"), 0,
              "2 of 6 files changed");
  g_autofree char *after = run_client(erl, "old_api", "client");
  g_assert_cmpstr(after, ==, before);
  g_autofree char *text = dup_file("src/client.erl");
  assert_contains(text, "new_api:same(16#FF,   % kept\n                          \"a\" \"b\" ++ [N]).");
  assert_contains(
      text,
      "    case new_api:find(N) of\n        Row when is_tuple(Row) -> Row;\n        false -> none\n    end.");
  assert_contains(text, "    {_, Value} = new_api:find(1 + N rem 2),\n");
  assert_contains(text, "% the first\n");
  assert_contains(text, "%% A comment between clauses.\n");
  assert_contains(text, "conditional(N) -> new_api:swapped(debug, N).");
  *strstr(text, "left(N)") = '\0';
  g_assert_null(strstr(text, "old_api"));
  assert_ends(BEAMLINE("migrate", "--adapter", "src/old_api.erl", "--write", "src"), 0,
              "0 of 6 files changed");
  GStatBuf status;
  g_stat(test_scratch("src/client.erl"), &status);
  g_assert_cmpuint(status.st_mode & 0777, ==, 0664);
}

/* Afterwards the old API is not even loaded. */
static void test_random_clients(void) {
  const char *erl = prepare();
  for (const char *const *seed = (const char *[]){"1", "2", "6", NULL}; erl && *seed; seed++) {
    assert_ends(RUN(erl, "-noshell", "-run", "migration", "generate", *seed, "src/random_client.erl"), 0, "");
    g_autofree char *before = run_client(erl, "old_api", "random_client");
    assert_ends(BEAMLINE("migrate", "--adapter", "src/old_api.erl", "--write", "src/random_client.erl"), 0,
                "1 of 1 file changed");
    g_autofree char *after = run_client(erl, "new_api", "random_client");
    g_assert_cmpstr(after, ==, before);
  }
}

static void test_shipped_adapters(void) {
  const char *erl = prepare();
  if (!erl)
    return;
  g_autofree char *before = run_client(erl, "s_group", "groups");
  for (const char *const *name =
           (const char *[]){"dict_to_maps", "pg2_to_pg", "global_group_to_s_group.erl", NULL};
       *name; name++)
    assert_ends(BEAMLINE("migrate", "--adapter", *name, "--write", "src/groups.erl"), 0,
                "1 of 1 file changed");
  g_autofree char *after = run_client(erl, "s_group", "groups");
  *strstr(before, "members(0)") = '\0';
  g_assert_null(strstr(before, "crashed"));
  assert_contains(after, before);
  assert_contains(
      after, "members(3): {{true,ok,ok},[]}\nnames(0): {{lost,0,{east,[west]}},[0]}\nnames(1): {true,[1]}");
}

static void test_bytes_stay(void) {
  if (!test_prepare_vm("system"))
    return;
  write_file("odd.erl", "-module(odd).\r\n-import(dict, [new/0, other/1]).\r\n% caf\xe9\r\nf(D) "
                        "->\r\n\tdict:append(g(), g(), new()).\r\n%% end");
  write_file("broken.erl", "-module(broken).\nf() -> dict:new().\ng() -> ).\n");
  assert_ends(BEAMLINE("migrate", "--adapter", "dict_to_maps", "--write", "odd.erl", "broken.erl"), 0,
              "broken.erl:3: the file is left alone, since it does not parse");
  g_autofree char *odd = dup_file("odd.erl");
  g_autofree char *broken = dup_file("broken.erl");
  g_assert_cmpstr(odd, ==,
                  "-module(odd).\r\n-import(dict, [other/1]).\r\n% caf\xe9\r\nf(D) ->\r\n\tKey = "
                  "g(),\r\n\tValue = g(),\r\n"
                  "\tmaps:update_with(Key, fun(Old) -> Old ++ [Value] end, [Value], maps:new()).\r\n%% end");
  assert_contains(broken, "dict:new()");
}

static void test_bad_adapters(void) {
  static const char *const cases[][2] = {
      {"f(1) -> m:f(1).",
       "bad.erl:3: the adapter is refused: f/1: its parameters must be different variables"},
      {"f(A) -> m:f(A);\nf(B) -> m:g(B).", "bad.erl:4: the adapter is refused: f/1: it must have one clause"},
      {"f(A) -> m:f(A),\nm:g(A).", "bad.erl:4: the adapter is refused: f/1: its body must be one call"},
      {"f(A) -> case m:f(A) of\nB -> m:g(B) end.",
       "bad.erl:4: the adapter is refused: f/1: each clause must end in"},
      {"f(A) -> helper(A).", "must not call a local function"},
      {"f(A) -> m:f(old:f(A)).", "must not call a function that it replaces"},
      {"f(A) -> m:f(A", "bad.erl:"}};
  write_file("a.erl", "-module(a).\n");
  for (size_t i = 0; test_prepare_vm("system") && i < G_N_ELEMENTS(cases); i++) {
    g_autofree char *text =
        g_strconcat("-module(bad).\nold_api_module_name() -> old.\n", cases[i][0], "\n", NULL);
    write_file("bad.erl", text);
    assert_ends(BEAMLINE("migrate", "--adapter", "bad.erl", "a.erl"), 1, cases[i][1]);
  }
  assert_ends(BEAMLINE("migrate", "--adapter", "a.erl", "a.erl"), 1, "old_api_module_name/0 must return");
  assert_ends(BEAMLINE("migrate", "--adapter", "none", "a.erl"), 1,
              "dict_to_maps, global_group_to_s_group, pg2_to_pg");
  assert_ends(BEAMLINE("migrate", "a.erl"), 2, "--adapter");
}

static void test_callers_that_only_a_recording_shows(void) {
  const char *erl = test_prepare_vm("system");
  if (!erl)
    return;
  write_file("hidden.erl", "-module(hidden).\n-export([main/0]).\nmain() -> {shown(), "
                           "sly(list_to_atom(\"dict\"), list_to_atom(\"new\"))}, halt().\n"
                           "shown() -> [dict:new()].\nsly(M, F) -> [M:F()].\n");
  assert_ends(RUN("erlc", "hidden.erl"), 0, "");
  assert_ends(RECORD("--calls", "dict", "--", erl, "-noshell", "-run", "hidden", "main"), 0, "saved");
  g_auto(TestRun) run = BEAMLINE("migrate", "--adapter", "dict_to_maps", "--seen", OUT, "hidden.erl");
  assert_contains(run.err, OUT ": hidden:sly/2 called dict:new/0, which the source does not show\n");
  g_assert_null(strstr(run.err, "hidden:shown"));
}

/* Only a file that names dict may change, and it has to compile. */
static void test_otp_sources(void) {
  const char *erl = test_prepare_module("system", "migration");
  if (!erl || !g_test_slow() || !g_file_test("/usr/share/doc/erlang-src", G_FILE_TEST_EXISTS)) {
    g_test_skip("this is slow, and needs the package erlang-src");
    return;
  }
  assert_ends(RUN("cp", "-rL", "/usr/lib/erlang/lib", "otp"), 0, "");
  assert_ends(BEAMLINE("migrate", "--adapter", "dict_to_maps", "--write", "otp"), 0, "files changed");
  g_auto(TestRun) run = RUN(erl, "-noshell", "-run", "migration", "compare", "/usr/lib/erlang/lib", "otp");
  g_test_message("%s", run.out);
  g_assert_cmpint(run.status, ==, 0);
  g_assert_cmpint(g_ascii_strtoll(run.out, NULL, 10), >, 20);
  assert_ends(BEAMLINE("migrate", "--adapter", "dict_to_maps", "otp"), 0, " 0 of ");
}

int main(int argc, char **argv) {
  test_init(&argc, &argv);
  g_test_add_func("/migrate/rules", test_rules_and_hard_cases);
  g_test_add_func("/migrate/random", test_random_clients);
  g_test_add_func("/migrate/shipped", test_shipped_adapters);
  g_test_add_func("/migrate/bytes", test_bytes_stay);
  g_test_add_func("/migrate/bad-adapters", test_bad_adapters);
  g_test_add_func("/migrate/seen", test_callers_that_only_a_recording_shows);
  g_test_add_func("/migrate/otp", test_otp_sources);
  return g_test_run();
}
