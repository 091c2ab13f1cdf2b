/* Crash dumps: saved ones with known figures, and fresh ones of each release. */
#include "core/import/crash-dump/slogan.h"
#include "tests/support/recording.h"

#include <glib/gstdio.h>

static void test_figures(void) {
  static const struct {
    const char *file;
    int64_t processes, tables, total, sink, words;
  } dumps[] = {{"dumps/otp25.dump.xz", 41, 21, 22832192, 1762640, 900919},
               {"dumps/otp29.dump.xz", 46, 20, 37917464, 1762632, 900921},
               {"dumps/otp29-cut.dump.xz", 46, 20, 37918392, 1762632, 900921}};
  for (size_t i = 0; i < G_N_ELEMENTS(dumps); i++) {
    assert_ends(BEAMLINE("import", test_fixture(dumps[i].file), "-f", "-o", OUT), 0,
                i == 2 ? "is cut short" : "");
    g_assert_cmpfloat(query_number("SELECT count(*) FROM processes"), ==, dumps[i].processes);
    g_assert_cmpfloat(query_number("SELECT count(*) FROM ets_tables"), ==, dumps[i].tables);
    g_assert_cmpfloat(query_number("SELECT max(value) FROM readings WHERE name = 'Memory: total'"), ==,
                      dumps[i].total);
    g_assert_cmpfloat(
        query_number("SELECT bytes FROM ets_tables WHERE name = 'sessions' AND objects = 100000"), ==,
        8 * dumps[i].words);
    g_assert_cmpfloat(query_number("SELECT count(*) FROM processes WHERE label = '{cart,1}'"), ==, i == 1);
    g_autoptr(JsonNode) top = REPORT("top", OUT);
    g_assert_cmpstr(test_text(test_nth(top, 0), "name"), ==, "slow_sink");
    g_assert_cmpint(test_figure(test_nth(top, 0), "memory_bytes"), ==, dumps[i].sink);
    g_assert_cmpint(test_figure(test_nth(top, 0), "mailbox"), ==, 20000);
    g_autoptr(JsonNode) memory = REPORT("memory", OUT);
    g_assert_true(json_object_get_null_member(test_row(memory, "name", "sessions"), "growth_bytes"));
    assert_contains(find_finding(OUT, "node_crash"), "“test dump”");
    assert_contains(find_finding(OUT, "memory_holder"), "20,000 messages");
  }
}

/* Its words have four bytes, and its slogan no line break. */
static void test_old_release(void) {
  const char *path = test_fixture("dumps/r15.dump");
  assert_contains(find_finding(path, "node_crash"), "ran out of memory: big cache <0.40.0> held 1.2 GB");
  g_auto(TestRun) stacks = BEAMLINE("convert", "folded", path, "--process", "<0.40.0>", "-o", "-");
  g_assert_cmpstr(stacks.out, ==, "gen_server:handle_msg/5;cache:handle_cast/2;cache:add/2 1\n");
  assert_contains(stacks.err, "leave out the mailbox");
  g_autoptr(JsonNode) processes = REPORT("processes", path);
  g_assert_cmpstr(test_text(test_row(processes, "pid", "<0.40.0>"), "entry"), ==, "cache:init/1");
}

static void test_slogans(void) {
  static const char *const slogans[][2] = {
      {"Kernel pid terminated (application_controller) "
       "({application_start_failure,shop,{{shutdown,\"hunter2\"},{a,b}}})",
       "Kernel pid terminated (application_controller) "
       "({application_start_failure,shop,{{shutdown,_},{a,_}}})"},
      {"Kernel pid terminated (application_controller) (\"{application_terminated,shop,shutdown}\")",
       "Kernel pid terminated (application_controller) ({application_terminated,shop,shutdown})"},
      {"init terminating in do_boot ({{badmatch,<<\"hunter2\">>},[{m,f,1,[]}]})",
       "init terminating in do_boot ({{badmatch,_},_})"},
      {"Runtime terminating during boot (oops)", "Runtime terminating during boot (oops)"},
      {"bad password \"hunter2\" given", "bad password (_)"},
      {"state was %{key: 1}", "state was (_)"},
      {"Received SIGUSR1", "Received SIGUSR1"},
      {"", ""}};
  for (size_t i = 0; i < G_N_ELEMENTS(slogans); i++) {
    g_autofree char *reduced = bl_slogan_dup_reduced(slogans[i][0]);
    g_assert_cmpstr(reduced, ==, slogans[i][1]);
  }
}

static void dump(const char *erl, const char *flag, const char *value, const char *expression) {
  g_unlink(test_scratch("erl_crash.dump"));
  g_auto(TestRun) run =
      RUN(erl, "-noshell", flag, value, "-env", "ERL_CRASH_DUMP", "erl_crash.dump", "-eval", expression);
  assert_ends(BEAMLINE("import", "erl_crash.dump", "-f", "-o", OUT), 0, "");
}

static void test_real_deaths(gconstpointer release) {
  const char *erl = test_prepare_vm(release);
  if (!erl)
    return;
  dump(erl, "+S", "2",
       "S = \"hun\" ++ \"ter2\", self() ! S, put(key, list_to_binary(S)), ets:insert(ets:new(t, []), {S}), "
       "open_port({spawn, \"cat - \" ++ S}, []),"
       "proc_lib:spawn(fun() -> put('$process_label', {job, \"mail\", binary:copy(<<\"b\">>), length(S), "
       "binary:copy(<<\"c\">>, 70)}), "
       "timer:sleep(9000) end), timer:sleep(99), ok = list_to_binary(S).");
  assert_contains(find_finding(OUT, "node_crash"), "failed while it booted");
  g_assert_cmpfloat(
      query_number(
          "SELECT count(*) FROM processes WHERE label LIKE '{job,\"mail\",<<\"b\">>,7,<<\"ccc%c\">>}'"),
      ==, 1);
  g_assert_cmpfloat(query_number("SELECT count(*) FROM processes WHERE name = 'kernel_sup' AND entry = "
                                 "'kernel:init/1' AND behaviour = 'supervisor'"),
                    ==, 1);
  g_autoptr(GBytes) saved = test_read(test_scratch(OUT));
  g_assert_null(memmem(g_bytes_get_data(saved, NULL), g_bytes_get_size(saved), "hunter2", strlen("hunter2")));
  dump(erl, "+t", "30000", "[list_to_atom(integer_to_list(N)) || N <- lists:seq(1, 40000)].");
  assert_contains(find_finding(OUT, "node_crash"), "filled its table of atoms");
  dump(erl, "+S", "2",
       "application:start(runtime_tools, permanent), exit(whereis(runtime_tools_sup), kill), "
       "timer:sleep(9000).");
  assert_contains(find_finding(OUT, "node_crash"), "the permanent application runtime_tools ended");
  /* OTP 18 writes no dump for this. */
  if (g_str_equal(release, "18"))
    return;
  dump(erl, "+S", "2",
       "register(hoarder, self()), L = lists:seq(1, 300000), binary:copy(<<0>>, 1 bsl 46), length(L).");
  assert_contains(find_finding(OUT, "node_crash"), "ran out of memory: hoarder");
}

int main(int argc, char **argv) {
  test_init(&argc, &argv);
  g_test_add_func("/crash-dumps/figures", test_figures);
  g_test_add_func("/crash-dumps/old-release", test_old_release);
  g_test_add_func("/crash-dumps/slogans", test_slogans);
  add_on_releases("/crash-dumps/real-deaths", test_releases, test_real_deaths);
  return g_test_run();
}
