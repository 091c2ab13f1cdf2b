/* Findings, the critical path, SQL, comparing and bookmarks in the window. */
#include "tests/gui/driver.h"

#define BOTTLENECK test_fixture("bottleneck_otp29.trc.xz")
#define COUNTER "'<0.89.0>'"
#define MAIN_WINDOW ". Beamline$"

static void test_finding_leads_to_its_evidence(void) {
  g_autoptr(Gui) gui = gui_start_on(BOTTLENECK, "timeline");
  if (!gui)
    return;
  gui_await_state(gui, "findings", "['serial_bottleneck']");
  gui_go_to(gui, "findings");
  g_autofree char *report = gui_export(gui, "Export Report", "report.html");
  assert_contains(report, "is a serial bottleneck");
  gui_click_until(gui, "Serial bottleneck", "page", "'timeline'");
  gui_await_state(gui, "inspected", COUNTER);
  gui_do_until(gui, "key Escape 0", "inspected", "''");
  gui_click_until(gui, "finding 0", "inspected", COUNTER);
  gui_activate(gui, "open-page", g_variant_new("(sv)", "critical-path", g_variant_new_uint32(1)));
  gui_await_state(gui, "page", "'critical-path'");
  g_autofree char *path = gui_export(gui, "Export Table", "path.csv");
  g_auto(TestRun) expected =
      BEAMLINE("report", "critical-path", BOTTLENECK, "--process", "counter", "--call", "1", "--csv");
  g_assert_cmpstr(path, ==, expected.out);
  gui_click_until(gui, "Show on Timeline", "page", "'timeline'");
}

static void test_sql(void) {
  g_autoptr(Gui) gui = gui_start_on(BOTTLENECK, "timeline");
  if (!gui)
    return;
  gui_activate(gui, "page", g_variant_new_string("sql"));
  gui_click(gui, "Query", NULL);
  gui_do(
      gui,
      "key ctrl+a type 'WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i FROM n) SELECT count(*) FROM n'");
  gui_do(gui, "key ctrl+Return sleep 0.3 key Escape ctrl+a type 'SELECT count(*) AS n FROM calls WHERE label "
              "= \"call bump\"'");
  gui_do(gui, "key ctrl+Return");
  g_autofree char *answer = gui_export(gui, "Export Table", "answer.csv");
  g_assert_cmpstr(answer, ==, "n\n200\n");
}

static void test_compare_with(void) {
  g_autoptr(Gui) gui = gui_start(test_fixture("fprof_otp25.trace.xz"));
  if (!gui)
    return;
  gui_activate(gui, "compare-with", NULL);
  gui_choose_file(gui, "Compare With", test_fixture("fprof_otp19.trace.xz"));
  gui_await_state(gui, "page", "'changes'");
  gui_do(gui, "sleep 1");
  g_autofree char *table = gui_export(gui, "Export Table", "changes.csv");
  g_auto(TestRun) expected =
      BEAMLINE("diff", test_fixture("fprof_otp19.trace.xz"), test_fixture("fprof_otp25.trace.xz"), "--csv");
  g_assert_cmpstr(table, ==, expected.out);
  gui_click_at(gui, gui_locate(gui, "Flame graph"), NULL);
  g_autofree char *flame = gui_export(gui, "Export Picture", "changes.svg");
  assert_contains(flame, "<svg");
}

static void test_bookmark(void) {
  Gui *gui = gui_start_on(BOTTLENECK, "timeline");
  if (!gui)
    return;
  gui_click_until(gui, "lane <0.101.0>", "inspected", "'<0.101.0>'");
  gui_activate(gui, "range", g_variant_new("(xx)", INT64_C(12000000), INT64_C(14000000)));
  gui_do(gui, "key ctrl+b");
  gui_focus(gui, "Add Bookmark");
  gui_do(gui, "type 'Look here'");
  gui_do(gui, "key Return");
  gui_focus(gui, MAIN_WINDOW);
  gui_await_state(gui, "bookmarks", "1");
  gui_do_until(gui, "key Escape 0", "inspected", "''");
  gui_activate(gui, "page", g_variant_new_string("bookmarks"));
  gui_click_until(gui, "Show on Timeline", "range", "(12000000, 14000000)");
  gui_await_state(gui, "inspected", "'<0.101.0>'");
  gui_stop(gui);
  g_autoptr(JsonNode) kept = REPORT("bookmarks", BOTTLENECK);
  g_assert_cmpstr(test_text(test_row(kept, "pid", "<0.101.0>"), "note"), ==, "Look here");
}

int main(int argc, char **argv) {
  test_init(&argc, &argv);
  g_test_add_func("/findings/findings", test_finding_leads_to_its_evidence);
  g_test_add_func("/findings/sql", test_sql);
  g_test_add_func("/findings/compare-with", test_compare_with);
  g_test_add_func("/findings/bookmark", test_bookmark);
  return g_test_run();
}
