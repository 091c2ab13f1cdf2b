/* The stacks of a default recording, from real VMs that run tests/erlang/stacks.erl. */
#include "tests/support/recording.h"

/* Of the process's samples, the share whose stack has these frames, which are as in a folded file. */
static double share_in(const char *profile, const char *process, const char *frames) {
  g_auto(TestRun) run =
      BEAMLINE("convert", "folded", OUT, "--profile", profile, "--process", process, "-o", "-");
  g_auto(GStrv) lines = g_strsplit(run.out, "\n", -1);
  double sums[2] = {0};
  g_test_message("%s", run.out);
  for (char **line = lines; *line && **line; line++)
    sums[g_regex_match_simple(frames, *line, 0, 0)] += g_ascii_strtod(strrchr(*line, ' '), NULL);
  return sums[true] / MAX(sums[false] + sums[true], 1);
}

static void test_frames(gconstpointer release) {
  static const char *const jobs[][2] = {
      {"plain", "stacks:repeat/2;.*stacks:fib/1 "},
      {"append", "stacks:repeat/2;.*(erlang:\\+\\+/2|garbage_collect) "},
      {"match", "stacks:repeat/2;.*ets:match_object/2 "},
      {"length", "stacks:repeat/2;.*erlang:length/1 "},
      {"map", "stacks:look_up/2"},
      {"gc", "stacks:repeat/2;.*garbage_collect"},
      {"nif", "zlib:deflate_nif/4 "},
      {"dirty", "stacks:repeat/2"},
      {"deep", "stacks:(fib|descend)/1"},
      {"search", "stacks:search/1"},
  };
  const char *erl = test_prepare_module(release, "stacks");
  if (!erl)
    return;
  g_auto(TestRun) run = record_call(erl, "", "stacks main frames");
  g_assert_null(find_warning("asked_stacks"));
  for (size_t i = 0; i < G_N_ELEMENTS(jobs); i++)
    g_assert_cmpfloat(share_in("cpu", jobs[i][0], jobs[i][1]), >,
                      g_str_equal(jobs[i][0], "dirty") ? 0.2 : 0.7);
  g_autofree char *end =
      g_strdup_printf("%.0fns", query_number("SELECT end_ns FROM processes WHERE name = 'plain'"));
  g_autoptr(JsonNode) early = REPORT("functions", OUT, "--to", end);
  g_assert_cmpint(test_figure(test_row(early, "name", "stacks:fib/1"), "own_ns"), >, 50 * BL_MILLISECOND_NS);
  for (guint i = 0; i < test_count(early); i++)
    g_assert_cmpstr(test_text(test_nth(early, i), "name"), !=, "ets:match_object/2");
}

static void test_waits(gconstpointer release) {
  const char *erl = test_prepare_module(release, "stacks");
  if (!erl)
    return;
  g_auto(TestRun) run = record_call(erl, "", "stacks main waits");
  g_assert_cmpfloat(share_in("blocked", "caller", "stacks:ask_slow/0;gen_server:call/2;gen:do_call/4 "), >,
                    0.9);
  g_assert_cmpfloat(share_in("blocked", "reader", "stacks:read_socket/1;prim_inet:recv0/3 "), >, 0.9);
  g_assert_cmpfloat(share_in("blocked", "sleeper", "stacks:doze/0;timer:sleep/1 "), >, 0.9);
  g_assert_cmpfloat(share_in("wall", "slow", "stacks:handle_call/3;timer:sleep/1 "), >, 0.9);
  g_assert_cmpfloat(share_in("blocked", "idle_server", ""), ==, 0);
  g_assert_cmpfloat(share_in("blocked", "idle_loop", ""), ==, 0);
}

/* The kernel's tick keeps step with Erlang's timers, so a clock that fired with it would see all or nothing.
 */
static void test_work_after_timers(void) {
  const char *erl = test_prepare_module("system", "stacks");
  if (!test_has_two_free_cores())
    return;
  g_auto(TestRun) run = record_call(erl, "", "stacks main bursts");
  g_autoptr(JsonNode) functions = REPORT("functions", OUT, "--process", "ticker");
  double running_ns = query_number("SELECT running_ns FROM processes WHERE name = 'ticker'");
  g_assert_cmpfloat_with_epsilon((double)test_sum(functions, "own_ns") / running_ns, 1, 0.5);
}

/* OTP 25 yields after each 100 bytes of an MD5, so its scheduler spends half of the time between runs. */
static void test_switching(void) {
  const char *erl = test_prepare_module("system", "stacks");
  if (!test_has_two_free_cores())
    return;
  g_auto(TestRun) run = record_call(erl, "--mode sample", "stacks main yields");
  g_autoptr(JsonNode) cpu = REPORT("functions", OUT);
  g_autoptr(JsonNode) wall = REPORT("functions", OUT, "--profile", "wall");
  g_assert_cmpint(test_figure(test_row(cpu, "name", "stacks:bifs/1"), "total_ns"), >,
                  1300 * BL_MILLISECOND_NS);
  g_assert_cmpint(test_figure(test_row(wall, "name", "stacks:bifs/1"), "total_ns"), <,
                  2700 * BL_MILLISECOND_NS);
}

#define SIGNALS                                                                                              \
  "[L || L <- string:split(element(2, file:read_file(\"/proc/self/status\")), \"\\n\", all), "               \
  "re:run(L, \"^(SigCgt|SigIgn|Threads)\") =/= nomatch] ++ [file:read_file(\"/proc/self/timers\")]"

static void test_attaching_leaves_nothing(gconstpointer release) {
  const char *erl = test_prepare_module(release, "stacks");
  g_autoptr(TestNode) node = erl ? test_node_start(erl, "-name " A) : NULL;
  if (!node)
    return;
  test_node_ask(node, "[spawn(fun() -> stacks:main([\"soak\", \"600\"]) end)]");
  const char *before = test_node_ask(node, "erlang:phash2(" SIGNALS ")");
  for (int i = 0; i < 3; i++) {
    assert_ends(RECORD("--node", A, "--mode", "sample", "--rate", "2000", "--duration", "500ms"), 0, "saved");
    g_assert_cmpfloat(query_number("SELECT samples FROM profiles WHERE name = 'cpu'"), >, 100);
    test_node_await(node, "erlang:phash2(" SIGNALS ")", before);
  }
}

static void test_fallback(void) {
  g_auto(TestRun) run = record_call(test_prepare_module("system", "stacks"), "--mode sample --backend bifs",
                                    "stacks main split 1");
  g_autoptr(JsonNode) functions = REPORT("functions", OUT, "--profile", "stacks");
  g_assert_cmpint(test_figure(test_row(functions, "name", "stacks:fib/1"), "own"), >, 10);
  assert_ends(BEAMLINE("report", "functions", OUT), 0, "asked where they can yield");
}

int main(int argc, char **argv) {
  const char *const releases[] = {"system", "27", "29", NULL};
  test_init(&argc, &argv);
  add_on_releases("/stacks/frames", releases, test_frames);
  add_on_releases("/stacks/waits", releases, test_waits);
  add_on_releases("/stacks/attaching-leaves-nothing", releases, test_attaching_leaves_nothing);
  g_test_add_func("/stacks/work-after-timers", test_work_after_timers);
  g_test_add_func("/stacks/switching", test_switching);
  g_test_add_func("/stacks/fallback", test_fallback);
  return g_test_run();
}
