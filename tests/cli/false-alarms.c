/* Findings on real programs that only look faulty, and the words and costs of those that are. */
#include "tests/support/recording.h"

static void test_handled_errors_are_no_crashes(gconstpointer release) {
  const char *erl = test_prepare_module(release, "hazards");
  for (const char *const *call =
           (const char *[]){"hazards main missing_file", "hazards main refused_start", NULL};
       erl && *call; call++) {
    g_auto(TestRun) run = record_call(erl, "", *call);
    g_assert_cmpfloat(query_number("SELECT count(*) FROM processes WHERE exit_reason != 'normal'"), >=, 40);
    g_assert_null(find_finding(OUT, "crash_loop"));
  }
}

static void test_large_messages(gconstpointer release) {
  const char *erl = test_prepare_module(release, "hazards");
  if (!erl)
    return;
  g_auto(TestRun) funs = record_call(erl, "", "hazards main funs");
  const char *message = find_finding(OUT, "large_messages");
  g_assert_true(!message || strstr(message, " 1 large message."));
  g_assert_null(find_warning("cut_sizes"));
  g_auto(TestRun) literals = record_call(erl, "", "hazards main literals");
  g_assert_null(find_finding(OUT, "large_messages"));
  /* 2,000 times 249,251 bytes. */
  g_auto(TestRun) copies = record_call(erl, "", "hazards main copies");
  assert_contains(find_finding(OUT, "large_messages"), "about 498.5 MB in 2,000 large messages");
}

static void test_cost_leaves_out_the_tracing(void) {
  g_auto(TestRun) run = record_call(test_prepare_module("system", "hazards"), "", "hazards main churn");
  g_auto(TestRun) report = BEAMLINE("report", "findings", OUT, "--json");
  g_autoptr(JsonNode) findings = json_from_string(report.out, NULL);
  JsonObject *churn = test_row(findings, "kind", "process_churn");
  g_assert_cmpfloat((double)test_figure(churn, "cost_ns"), <, 0.8 * g_ascii_strtod(run.out, NULL));
  assert_contains(report.out, "The cost leaves that out");
}

static void test_advice_names_nothing_that_was_on(void) {
  assert_ends(RECORD("--", test_prepare_vm("system"), "-noshell", "-s", "erlang", "halt"), 0, "saved");
  g_assert_cmpfloat(query_number("SELECT count(*) FROM messages"), ==, 0);
  g_auto(TestRun) findings = BEAMLINE("report", "findings", OUT);
  g_assert_null(strstr(findings.out, "aspect"));
  g_assert_null(strstr(findings.err, "aspect"));
}

int main(int argc, char **argv) {
  const char *const releases[] = {"system", "29", NULL};
  test_init(&argc, &argv);
  add_on_releases("/false-alarms/handled-errors", releases, test_handled_errors_are_no_crashes);
  add_on_releases("/false-alarms/large-messages", releases, test_large_messages);
  g_test_add_func("/false-alarms/cost", test_cost_leaves_out_the_tracing);
  g_test_add_func("/false-alarms/advice", test_advice_names_nothing_that_was_on);
  return g_test_run();
}
