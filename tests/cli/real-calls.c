/* Call stacks from fresh recordings of each Erlang VM at hand, traced in each way. */
#include "tests/support/vm.h"

static void record(const char *erl, const char *way, const char *program, const char *number) {
  assert_recorded(ERL(erl, "callers", "main", way, program, "calls.trc", number));
}

static int compare_texts(gconstpointer a, gconstpointer b) {
  return strcmp(*(char *const *)a, *(char *const *)b);
}

static char *dup_short_name(JsonObject *row, const char *key) {
  const char *name = json_object_get_string_member(row, key);
  return g_str_has_prefix(name, "callers:") && !strchr(name, '-')
             ? g_strndup(name + 8, strcspn(name + 8, "/"))
             : NULL;
}

/* The calls among the module's named functions: "first>second*1 …". */
static void assert_calls(const char *expected) {
  g_autoptr(JsonNode) calls = REPORT("calls", "calls.trc");
  g_autoptr(GPtrArray) texts = g_ptr_array_new_null_terminated(8, g_free, TRUE);
  for (guint i = 0; i < test_count(calls); i++) {
    JsonObject *row = json_array_get_object_element(json_node_get_array(calls), i);
    g_autofree char *caller = dup_short_name(row, "caller");
    g_autofree char *callee = dup_short_name(row, "callee");
    if (caller && callee)
      g_ptr_array_add(texts, g_strdup_printf("%s>%s*%d", caller, callee, (int)test_figure(row, "calls")));
  }
  g_ptr_array_sort(texts, compare_texts);
  g_autofree char *joined = g_strjoinv(" ", (char **)texts->pdata);
  g_assert_cmpstr(joined, ==, expected);
}

static bool says_approximate(void) {
  g_auto(TestRun) run = BEAMLINE("report", "functions", "calls.trc");
  return strstr(run.err, "approximate");
}

static void test_tail_calls_and_exceptions(gconstpointer release) {
  static const char replaced[] =
      "second>leaf*1 tails>first*1 tails>leaf*1 tails>second*1 tails>third*1 third>leaf*1";
  static const char nested[] =
      "first>second*1 second>leaf*1 second>third*1 tails>first*1 tails>leaf*1 third>leaf*1";
  static const char *const ways[][2] = {{"caller", replaced},  {"fprof", replaced},
                                        {"dump", replaced},    {"no_caller", nested},
                                        {"exception", nested}, {"both_returns", nested}};
  const char *erl = test_prepare_vm(release);
  for (size_t i = 0; erl && i < G_N_ELEMENTS(ways); i++) {
    g_test_message("%s", ways[i][0]);
    record(erl, ways[i][0], "tails", "1");
    assert_calls(ways[i][1]);
    g_assert_cmpint(says_approximate(), ==, g_str_equal(ways[i][0], "no_caller"));
    record(erl, ways[i][0], "throws", "3");
    assert_calls("sink>sink*3 throws>leaf*1 throws>sink*1");
  }
}

static void test_agrees_with_fprof(gconstpointer release) {
  static const char *const programs[][2] = {{"fib", "11"}, {"naps", "20"}, {"maps", "30"}, {"serve", "50"}};
  const char *erl = test_prepare_vm(release);
  for (size_t i = 0; erl && i < G_N_ELEMENTS(programs); i++) {
    record(erl, "fprof", programs[i][0], programs[i][1]);
    g_auto(TestRun) analysis = ERL(erl, "callers", "main", "analysis", "any", "calls.trc", "0");
    g_autoptr(JsonNode) ours = REPORT("functions", "calls.trc");
    g_autoptr(JsonNode) theirs = REPORT("functions", "calls.trc.analysis");
    guint compared = 0;
    for (guint k = 0; k < test_count(theirs); k++) {
      JsonObject *expected = json_array_get_object_element(json_node_get_array(theirs), k);
      const char *name = json_object_get_string_member(expected, "name");
      /* fprof starts its outermost function, and a pause under it, before the first call. */
      if (g_str_has_prefix(name, "fprof:") || g_str_equal(name, "suspend") ||
          g_str_equal(name, "garbage_collect"))
        continue;
      g_assert_cmpint(test_figure(test_row(ours, "name", name), "calls"), ==, test_figure(expected, "calls"));
      g_assert_cmpint(test_figure(test_row(ours, "name", name), "own_ns"), ==,
                      test_figure(expected, "own_ns"));
      compared++;
    }
    g_assert_cmpuint(compared, >=, 1);
  }
}

static void test_pauses_can_be_hidden(void) {
  const char *erl = test_prepare_vm("system");
  if (!erl)
    return;
  record(erl, "caller", "naps", "60");
  g_autoptr(JsonNode) wall = REPORT("functions", "calls.trc");
  g_autoptr(JsonNode) running = REPORT("functions", "calls.trc", "--on-scheduler");
  g_autoptr(JsonNode) own_code = REPORT("functions", "calls.trc", "--on-scheduler", "--hide-gc");
  int64_t suspended_ns = test_figure(test_row(wall, "name", "suspend"), "own_ns");
  int64_t collecting_ns = test_figure(test_row(wall, "name", "garbage_collect"), "own_ns");
  g_assert_cmpint(test_figure(test_row(wall, "function", "nap"), "total_ns"), >=, 60000000);
  g_assert_cmpint(suspended_ns, >, 0);
  g_assert_cmpint(collecting_ns, >, 0);
  g_assert_cmpint(test_sum(running, "own_ns"), ==, test_sum(wall, "own_ns") - suspended_ns);
  g_assert_cmpint(test_sum(own_code, "own_ns"), ==, test_sum(running, "own_ns") - collecting_ns);
  g_assert_cmpuint(test_count(own_code), ==, test_count(wall) - 2);
}

static size_t find_deepest_stack(void) {
  g_auto(TestRun) run = BEAMLINE("convert", "folded", "calls.trc", "-o", "-");
  size_t deepest = 0;
  size_t depth = 1;
  for (const char *at = run.out; *at; at++) {
    depth = *at == '\n' ? 1 : depth + (*at == ';');
    deepest = MAX(deepest, depth);
  }
  return deepest;
}

static void test_a_loop_with_no_caller_stays_shallow(void) {
  const char *erl = test_prepare_vm("system");
  if (!erl)
    return;
  record(erl, "no_caller", "serve", "20000");
  g_autoptr(JsonNode) functions = REPORT("functions", "calls.trc");
  g_autoptr(JsonNode) calls = REPORT("calls", "calls.trc");
  g_assert_cmpint(test_figure(test_row(functions, "function", "dispatch"), "calls"), ==, 20000);
  g_assert_cmpint(test_figure(test_row(calls, "callee", "callers:third/1"), "calls"), ==, 20000);
  g_assert_cmpuint(find_deepest_stack(), <, 80);
  g_autofree char *late = g_strdup_printf("%" G_GINT64_FORMAT "ns", test_sum(functions, "own_ns") * 99 / 100);
  g_autoptr(JsonNode) activities = REPORT("activities", "calls.trc", "--from", late);
  g_assert_cmpint(test_sum(activities, "depth"), <, 5 * (int64_t)test_count(activities));
}

static void test_recursion_a_million_deep(gconstpointer way) {
  const char *erl = test_prepare_vm("system");
  if (!erl)
    return;
  record(erl, way, "deep", "1000000");
  g_autoptr(JsonNode) functions = REPORT("functions", "calls.trc", "--on-scheduler", "--hide-gc");
  JsonObject *down = test_row(functions, "function", "down");
  JsonObject *deep = test_row(functions, "function", "deep");
  g_assert_cmpint(test_figure(down, "calls"), ==, 1000001);
  g_assert_cmpint(test_figure(down, "total_ns"), ==, test_figure(down, "own_ns"));
  g_assert_cmpint(test_figure(deep, "total_ns"), ==,
                  test_figure(deep, "own_ns") + test_figure(down, "own_ns") +
                      test_figure(test_row(functions, "function", "leaf"), "own_ns"));
  g_assert_cmpuint(find_deepest_stack(), <, 300);
  if (g_str_equal(way, "caller"))
    assert_calls("deep>down*1 deep>leaf*1 down>down*1000000");
}

static void test_calls_with_no_returns_are_counted(void) {
  const char *erl = test_prepare_vm("system");
  if (!erl)
    return;
  record(erl, "no_returns", "fib", "10");
  g_autoptr(JsonNode) functions = REPORT("functions", "calls.trc");
  g_auto(TestRun) activities = BEAMLINE("report", "activities", "calls.trc");
  g_assert_cmpint(test_figure(test_row(functions, "function", "fib"), "calls"), ==, 177);
  g_assert_cmpint(test_figure(test_row(functions, "function", "fib"), "own_ns"), ==, BL_UNKNOWN);
  g_assert_cmpint(activities.status, ==, 1);
  assert_contains(activities.err, "return_to");
}

static void test_untraced_callers_and_backtraces(gconstpointer release) {
  const char *erl = test_prepare_vm(release);
  if (!erl)
    return;
  record(erl, "caller", "maps", "5");
  g_auto(TestRun) cut = BEAMLINE("report", "calls", "calls.trc");
  assert_contains(cut.out, "lists:map");
  assert_contains(cut.err, "not traced");
  record(erl, "backtraces", "naps", "60000");
  g_auto(TestRun) folded = BEAMLINE("convert", "folded", "calls.trc", "-o", "-");
  g_assert_cmpstr(folded.err, ==, "");
  assert_contains(folded.out, "callers:naps/1;callers:nap/1 ");
}

int main(int argc, char **argv) {
  static const struct {
    const char *name;
    GTestDataFunc run;
  } on_each_release[] = {{"tail-calls-and-exceptions", test_tail_calls_and_exceptions},
                         {"agrees-with-fprof", test_agrees_with_fprof},
                         {"untraced-callers-and-backtraces", test_untraced_callers_and_backtraces}};
  test_init(&argc, &argv);
  for (const char *const *release = test_releases; *release; release++) {
    for (size_t i = 0; i < G_N_ELEMENTS(on_each_release); i++) {
      g_autofree char *path = g_strdup_printf("/real-calls/%s/%s", *release, on_each_release[i].name);
      g_test_add_data_func(path, *release, on_each_release[i].run);
    }
  }
  g_test_add_func("/real-calls/system/pauses-can-be-hidden", test_pauses_can_be_hidden);
  g_test_add_func("/real-calls/system/a-loop-with-no-caller-stays-shallow",
                  test_a_loop_with_no_caller_stays_shallow);
  g_test_add_func("/real-calls/system/calls-with-no-returns-are-counted",
                  test_calls_with_no_returns_are_counted);
  g_test_add_data_func("/real-calls/system/a-million-deep", "caller", test_recursion_a_million_deep);
  g_test_add_data_func("/real-calls/system/a-million-deep-with-no-caller", "no_caller",
                       test_recursion_a_million_deep);
  return g_test_run();
}
