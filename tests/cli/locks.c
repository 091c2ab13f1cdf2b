/* The counters of a lock-counting VM, and contention as a stock VM's samples show it. */
#include "tests/support/recording.h"

static JsonObject *find_lock(JsonNode *rows, const char *class, const char *name) {
  for (guint i = 0; i < test_count(rows); i++)
    if (g_str_equal(test_text(test_nth(rows, i), "class"), class) &&
        g_strcmp0(test_text(test_nth(rows, i), "name"), name) == 0)
      return test_nth(rows, i);
  g_assert_not_reached();
}

/* The figures are those that lcnt:conflicts() printed. */
static void test_saved_file(void) {
  g_autoptr(JsonNode) rows = REPORT("locks", test_fixture("locks/ets.lcnt.xz"));
  JsonObject *class = test_nth(rows, 0), *table = find_lock(rows, "db_tab", "sessions");
  g_assert_cmpstr(test_text(class, "class"), ==, "db_tab");
  g_assert_cmpint(test_figure(class, "tries"), ==, 90001);
  g_assert_cmpint(test_figure(class, "collisions"), ==, 64532);
  g_assert_cmpint(test_figure(class, "wait_ns") / 1000, ==, 680589);
  g_assert_cmpint(test_figure(table, "collisions"), ==, 64532);
  int64_t waits = 0;
  for (const char *at = test_text(table, "histogram"); (at = strchr(at, ':'));)
    waits += g_ascii_strtoll(++at, NULL, 10);
  g_assert_cmpint(waits, ==, 64532);
  g_autoptr(JsonNode) swapped = REPORT("locks", test_fixture("locks/swapped.lcnt.xz"));
  g_assert_cmpint(test_figure(find_lock(swapped, "proc_main", NULL), "tries"), ==,
                  test_figure(find_lock(rows, "proc_main", NULL), "tries"));
  assert_ends(BEAMLINE("export", "locks", test_fixture("locks/ets.lcnt.xz"), "-o", "locks.svg"), 0, "");
}

static void test_stock_vm_is_told_how(void) {
  const char *erl = test_prepare_vm("system");
  if (!erl)
    return;
  assert_ends(RECORD("--with", "locks", "--", erl, "-noshell", "-s", "init", "stop"), 1,
              "--enable-lock-counter");
  assert_ends(BEAMLINE("report", "locks", test_fixture("checkout.trc.xz")), 1, "lcnt:save");
}

/* No package has such a VM, so it is there only for someone who has built one. */
static void test_counting_vm(void) {
  const char *erl = g_getenv("BEAMLINE_LCNT_ERL");
  if (!erl || !test_prepare_module("system", "locks")) {
    g_test_skip("BEAMLINE_LCNT_ERL does not name the erl of a lock-counting VM");
    return;
  }
  assert_ends(RECORD("--with", "locks", "--", erl, "-emu_type", "lcnt", "-noshell", "+S", "2:2", "-run",
                     "locks", "main", "shared"),
              0, "saved");
  g_autoptr(JsonNode) rows = REPORT("locks", OUT);
  g_assert_cmpint(test_figure(find_lock(rows, "db_tab", "sessions"), "collisions"), >, 100);
}

static void test_contention_in_samples(gconstpointer release) {
  const char *erl = test_prepare_module(release, "locks");
  if (!erl || !test_has_two_free_cores())
    return;
  g_auto(TestRun) shared = record_call(erl, "", "locks main shared");
  g_autoptr(JsonNode) findings = REPORT("findings", OUT);
  JsonObject *finding = test_row(findings, "kind", "lock_contention");
  g_assert_cmpstr(test_text(finding, "subject"), ==, "locks:insert/3");
  g_assert_cmpstr(test_text(finding, "severity"), !=, "info");
  assert_contains(test_text(finding, "message"), "ets:insert/2");
  assert_contains(test_text(finding, "advice"), "write_concurrency");
  g_auto(TestRun) own = record_call(erl, "", "locks main own");
  g_assert_null(find_finding(OUT, "lock_contention"));
  g_auto(TestRun) alone = record_call(erl, "", "locks main alone");
  g_assert_null(find_finding(OUT, "lock_contention"));
}

int main(int argc, char **argv) {
  test_init(&argc, &argv);
  g_test_add_func("/locks/saved-file", test_saved_file);
  g_test_add_func("/locks/stock-vm", test_stock_vm_is_told_how);
  g_test_add_func("/locks/counting-vm", test_counting_vm);
  add_on_releases("/locks/contention", (const char *[]){"system", "27", "29", NULL},
                  test_contention_in_samples);
  return g_test_run();
}
