#include "tests/support/program.h"

#define OLD test_fixture("bottleneck_otp25.trc.xz")
#define NEW test_fixture("bottleneck_otp29.trc.xz")
#define WITHOUT_CALLS test_fixture("signals_otp25.trc")
#define DIFF(...) test_json((const char *[]){test_beamline(), "diff", __VA_ARGS__, "--json", NULL})

/* By the start of its subject; NULL for the whole. */
static JsonObject *find_change(JsonNode *rows, const char *measure, const char *subject) {
  for (guint i = 0; i < test_count(rows); i++) {
    const char *own = test_text(test_nth(rows, i), "subject");
    if (g_str_equal(test_text(test_nth(rows, i), "measure"), measure) &&
        (own && subject ? g_str_has_prefix(own, subject) : own == subject))
      return test_nth(rows, i);
  }
  g_error("no change in %s of %s", measure, subject ? subject : "all");
}

static void assert_change(JsonObject *row, int64_t before, int64_t after) {
  g_assert_cmpint(test_figure(row, "before"), ==, before);
  g_assert_cmpint(test_figure(row, "after"), ==, after);
}

/* The same program on two releases, where every pid differs. */
static void test_matches_by_role(void) {
  g_autoptr(JsonNode) changes = DIFF(OLD, NEW);
  g_autoptr(JsonNode) before = REPORT("processes", OLD);
  g_autoptr(JsonNode) after = REPORT("processes", NEW);
  JsonObject *counters[] = {test_row(before, "name", "counter"), test_row(after, "name", "counter")};
  g_assert_cmpstr(test_text(counters[0], "pid"), !=, test_text(counters[1], "pid"));
  assert_change(find_change(changes, "running", "counter"), test_figure(counters[0], "running_ns"),
                test_figure(counters[1], "running_ns"));
  assert_change(find_change(changes, "running", NULL), test_sum(before, "running_ns"),
                test_sum(after, "running_ns"));
  assert_change(find_change(changes, "processes", "wl:client/1 ‹ "), 20, 20);
  assert_change(find_change(changes, "messages", "wl:client/1 ‹ "), 200, 200);
  g_autoptr(JsonNode) latency = REPORT("latency", NEW, "--process", "counter");
  g_assert_cmpint(test_figure(find_change(changes, "latency-p99", "counter: call bump"), "after"), ==,
                  test_figure(test_row(latency, "label", "call bump"), "p99_ns"));
}

static void test_gate(void) {
  assert_ends(BEAMLINE("diff", OLD, NEW, "--fail-on", "duration:10%"), 3, "duration went from 18.9 ms");
  assert_ends(BEAMLINE("diff", NEW, OLD, "--fail-on", "duration:10%"), 0, "");
  assert_ends(BEAMLINE("diff", NEW, NEW, "--fail-on", "duration:0%", "--fail-on", "parallelism:0%"), 0, "");
  assert_ends(BEAMLINE("diff", NEW, OLD, "--fail-on", "parallelism:10%"), 3, "parallelism went from");
  assert_ends(BEAMLINE("diff", OLD, NEW, "--fail-on", "messages:wl:client/1:1%"), 0, "");
  assert_ends(BEAMLINE("diff", OLD, NEW, "--fail-on", "latency:counter:1%"), 3,
              "latency of counter: call bump");
  assert_ends(BEAMLINE("diff", OLD, NEW, "--fail-on", "running:count:1%"), 1,
              "cannot be compared in running of count,");
  assert_ends(BEAMLINE("diff", OLD, WITHOUT_CALLS, "--fail-on", "function:1%"), 1,
              "cannot be compared in function");
  assert_ends(BEAMLINE("diff", OLD, NEW, "--fail-on", "duration:10"), 2, "as in duration:10%");
  assert_ends(BEAMLINE("diff", OLD, NEW, "--fail-on", "speed:10%"), 2, "duration, parallelism");
  assert_ends(BEAMLINE("diff", OLD), 2, "two inputs");
}

static void test_functions_and_flame(void) {
  static const char before[] = "main;parse 10\nmain;write 30\nmain;old 10\n";
  static const char after[] = "main;write 15\nmain;parse 40\nmain;fresh 5\n";
  const char *inputs[] = {test_write("before.folded", before, strlen(before)),
                          test_write("after.folded", after, strlen(after))};
  g_autoptr(JsonNode) changes = DIFF(inputs[0], inputs[1], "--flame", "change.svg");
  assert_change(find_change(changes, "function", "parse"), 10, 40);
  assert_change(find_change(changes, "function", "old"), 10, BL_UNKNOWN);
  assert_change(find_change(changes, "function", "fresh"), BL_UNKNOWN, 5);
  assert_change(find_change(changes, "function-total", "main"), 50, 60);
  g_assert_cmpfloat(json_object_get_double_member(find_change(changes, "function", "write"), "ratio"), ==,
                    -0.5);
  g_autofree char *picture = NULL;
  g_assert_true(g_file_get_contents(test_scratch("change.svg"), &picture, NULL, NULL));
  assert_contains(picture, "96.470588%"); /* the full red of what is new */
  assert_ends(BEAMLINE("diff", inputs[0], inputs[1], "--fail-on", "function:fresh:500%"), 3, "(new)");
  assert_ends(BEAMLINE("diff", inputs[0], NEW), 0, "Functions are not compared");
  assert_ends(BEAMLINE("diff", OLD, WITHOUT_CALLS, "--flame", "none.png"), 1, "needs whole stacks");
}

static void test_noise(void) {
  static const char before[] = "main;parse 1000\nmain;write 3000\nmain;tiny 3\n";
  static const char after[] = "main;parse 2000\nmain;write 3020\n";
  const char *inputs[] = {test_write("before.folded", before, strlen(before)),
                          test_write("after.folded", after, strlen(after))};
  g_auto(TestRun) told = BEAMLINE("diff", inputs[0], inputs[1]);
  g_assert_true(
      g_str_has_prefix(told.out, "The profile’s total rose from 4,003 to 5,020 (+25%, most in parse).\n"));
  g_assert_null(strstr(told.out, "tiny"));
  g_assert_null(strstr(told.out, "write"));
  g_autoptr(JsonNode) changes = DIFF(inputs[0], inputs[1]);
  g_assert_true(json_object_get_boolean_member(find_change(changes, "function", "parse"), "significant"));
  g_assert_false(json_object_get_boolean_member(find_change(changes, "function", "tiny"), "significant"));
}

int main(int argc, char **argv) {
  test_init(&argc, &argv);
  g_test_add_func("/diff/roles", test_matches_by_role);
  g_test_add_func("/diff/gate", test_gate);
  g_test_add_func("/diff/functions", test_functions_and_flame);
  g_test_add_func("/diff/noise", test_noise);
  return g_test_run();
}
