/* Reports on the samples, which are recordings of a real service. */
#include "tests/support/program.h"

#define SAMPLE test_source("data/samples/slow-route.beamline")

static int64_t ask(const char *sql) {
  g_autoptr(JsonNode) rows =
      test_json((const char *[]){test_beamline(), "query", SAMPLE, sql, "--json", NULL});
  return test_figure(test_nth(rows, 0), "n");
}

static void test_blocked_is_not_idle(void) {
  int64_t called_ns = ask("SELECT sum(duration_ns) AS n FROM calls WHERE name = 'price_cache'");
  int64_t blocked_ns =
      ask("SELECT sum(duration_ns) AS n FROM states WHERE blocked AND awaited_name = 'price_cache'");
  g_assert_cmpfloat_with_epsilon((double)blocked_ns / (double)called_ns, 1, 0.05);
  g_assert_cmpint(ask("SELECT count(*) AS n FROM states WHERE blocked AND name IN ('price_cache', "
                      "'inventory', 'audit_log')"),
                  ==, 0);
  g_assert_cmpint(ask("SELECT count(*) AS n FROM states WHERE blocked AND state != 'waiting'"), ==, 0);
}

static void test_text_begins_with_the_users_program(void) {
  g_auto(TestRun) text = BEAMLINE("report", "processes", SAMPLE);
  g_auto(GStrv) lines = g_strsplit(text.out, "\n", 0);
  assert_contains(lines[1], "fun in storefront:accept/1");
  g_assert_null(strstr(text.out, "code_server"));
  g_auto(TestRun) all = BEAMLINE("report", "processes", SAMPLE, "--all");
  assert_contains(all.out, "code_server");
  g_auto(TestRun) exact = BEAMLINE("report", "processes", SAMPLE, "--csv");
  assert_contains(exact.out, "code_server");
  assert_contains(exact.out, ",storefront:-accept/1-fun-0-/0,");
}

static void test_sort_and_limit(void) {
  g_autoptr(JsonNode) all = REPORT("processes", SAMPLE);
  g_autoptr(JsonNode) first = REPORT("processes", SAMPLE, "--sort", "Received", "--limit", "4");
  g_assert_cmpuint(test_count(first), ==, 4);
  guint above_the_last = 0;
  for (guint i = 0; i < test_count(all); i++)
    above_the_last += test_figure(test_nth(all, i), "received") > test_figure(test_nth(first, 3), "received");
  g_assert_cmpuint(above_the_last, <=, 3);
  for (guint i = 1; i < 4; i++)
    g_assert_cmpint(test_figure(test_nth(first, i - 1), "received"), >=,
                    test_figure(test_nth(first, i), "received"));
  g_autoptr(JsonNode) named = REPORT("processes", SAMPLE, "--sort", "name:desc,running", "--limit", "1");
  g_assert_cmpstr(test_text(test_nth(named, 0), "name"), ==, "user");
  g_autoptr(JsonNode) longest = REPORT("states", SAMPLE, "--sort", "duration", "--limit", "1");
  g_assert_cmpint(test_figure(test_nth(longest, 0), "duration_ns"), ==,
                  ask("SELECT max(duration_ns) AS n FROM states"));
  g_auto(TestRun) text = BEAMLINE("report", "functions", SAMPLE, "--profile", "cpu", "--limit", "2");
  assert_contains(text.out, "\nShowing 2 of ");
  assert_ends(BEAMLINE("report", "processes", SAMPLE, "--sort", "speed"), 2, "It has node, pid, name");
  assert_ends(BEAMLINE("report", "processes", SAMPLE, "--limit", "0"), 2, "1 or more");
}

static void test_sockets_have_both_ends(void) {
  g_auto(TestRun) labels = BEAMLINE("query", SAMPLE, "SELECT label FROM ports");
  g_assert_true(
      g_regex_match_simple("^from 127\\.0\\.0\\.1:\\d+ to :\\d+$", labels.out, G_REGEX_MULTILINE, 0));
  g_assert_true(g_regex_match_simple("^127\\.0\\.0\\.1:\\d+ from :\\d+$", labels.out, G_REGEX_MULTILINE, 0));
}

static void test_the_report_opens_with_the_overview(void) {
  g_auto(TestRun) html = BEAMLINE("export", "report", SAMPLE, "-o", "-");
  g_assert_true(g_str_has_prefix(strstr(html.out, "<h2>"), "<h2>Overview</h2>\n<img"));
  assert_ends(BEAMLINE("export", "overview", SAMPLE, "--from", "1s", "--to", "2s", "-o", "overview.svg"), 0,
              "");
  assert_ends(BEAMLINE("export", "overview", test_fixture("profiles/fib.perf"), "-o", "none.svg"), 1,
              "has nothing for this view");
}

int main(int argc, char **argv) {
  test_init(&argc, &argv);
  g_test_add_func("/samples/blocked-is-not-idle", test_blocked_is_not_idle);
  g_test_add_func("/samples/text", test_text_begins_with_the_users_program);
  g_test_add_func("/samples/sort-and-limit", test_sort_and_limit);
  g_test_add_func("/samples/sockets", test_sockets_have_both_ends);
  g_test_add_func("/samples/report", test_the_report_opens_with_the_overview);
  return g_test_run();
}
