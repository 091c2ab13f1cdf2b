/* Who holds memory and what processes are called, from real VMs that run tests/erlang/holders.erl. */
#include "tests/support/recording.h"

static JsonObject *find_holder(JsonNode *rows, const char *kind, const char *name) {
  for (guint i = 0; i < test_count(rows); i++)
    if (g_str_equal(test_text(test_nth(rows, i), "kind"), kind) &&
        g_str_has_prefix(test_text(test_nth(rows, i), "name"), name))
      return test_nth(rows, i);
  g_error("no %s is called %s", kind, name);
}

static void test_holders(gconstpointer release) {
  static const struct {
    const char *kind, *name;
    int64_t least, most;
  } holders[] = {
      {"process", "list", 8000000, 30000000},    {"binaries", "blobs", 20000000, 20100000},
      {"table", "books", 4000000, 4600000},      {"role", "holders:", 3200000, 12000000},
      {"persistent_term", "", 3200000, 3600000}, {"atoms", "", 100000, 1000000},
      {"code", "", 2000000, 20000000},
  };
  const char *erl = test_prepare_module(release, "holders");
  if (!erl)
    return;
  g_auto(TestRun) run = record_call(erl, "", "holders main memory");
  g_autoptr(JsonNode) rows = REPORT("memory", OUT);
  for (size_t i = 0; i < G_N_ELEMENTS(holders); i++) {
    g_assert_cmpint(test_figure(find_holder(rows, holders[i].kind, holders[i].name), "bytes"), >=,
                    holders[i].least);
    g_assert_cmpint(test_figure(find_holder(rows, holders[i].kind, holders[i].name), "bytes"), <=,
                    holders[i].most);
  }
  g_assert_cmpstr(test_text(find_holder(rows, "table", "books"), "owner"), ==, "librarian");
  g_autofree char *filled = g_strdup_printf(
      "%.0fns",
      query_number("SELECT min(time_ns) + 1 FROM ets_tables WHERE name = 'books' AND objects = 5000"));
  g_autoptr(JsonNode) late = REPORT("memory", OUT, "--from", filled);
  g_assert_cmpint(test_figure(find_holder(late, "table", "books"), "growth_bytes"), ==, 0);
  for (guint i = 1; i < test_count(rows); i++)
    g_assert_cmpint(test_figure(test_nth(rows, i), "growth_bytes"), <=,
                    test_figure(test_nth(rows, i - 1), "growth_bytes"));
  assert_ends(BEAMLINE("export", "memory", OUT, "-o", "memory.svg"), 0, "");
}

static void test_diff(void) {
  const char *erl = test_prepare_module("system", "holders");
  g_auto(TestRun) before = record_call(erl, "", "holders main nothing");
  assert_ends(RUN("mv", OUT, "before.beamline"), 0, "");
  g_auto(TestRun) after = record_call(erl, "", "holders main memory");
  g_auto(TestRun) told = BEAMLINE("diff", "before.beamline", OUT);
  assert_contains(told.out, "blobs (binaries)");
  *strchr(told.out, '\n') = '\0';
  assert_contains(told.out, "emory rose from");
  assert_ends(BEAMLINE("diff", "before.beamline", OUT, "--fail-on", "memory:books:10%"), 3,
              "memory of books (table)");
  g_auto(TestRun) same = BEAMLINE("diff", OUT, OUT);
  g_assert_true(g_str_has_prefix(same.out, "No change is larger than noise.\n"));
}

static void test_names(gconstpointer release) {
  const char *erl = test_prepare_module(release, "holders");
  if (!erl)
    return;
  g_auto(TestRun) run = record_call(erl, "", "holders main names");
  g_autoptr(JsonNode) processes = REPORT("processes", OUT);
  for (const char *const *label =
           (const char *[]){"{cart,1}", "{cart,2}", "billing", "mailer", "plain", "queue orders",
                            "invoice_printer", "brief", "lib/cart.ex", NULL};
       *label; label++)
    g_assert_nonnull(test_row(processes, "label", *label));
  g_assert_cmpfloat(query_number("SELECT length(label) FROM processes WHERE label LIKE 'xxx%'"), ==, 100);
  g_auto(TestRun) without = record_call(erl, "--without labels", "holders main names");
  g_assert_cmpfloat(query_number("SELECT count(label) FROM processes"), ==, 0);
}

int main(int argc, char **argv) {
  const char *const releases[] = {"system", "29", NULL};
  test_init(&argc, &argv);
  add_on_releases("/memory/holders", releases, test_holders);
  add_on_releases("/memory/names", releases, test_names);
  g_test_add_func("/memory/diff", test_diff);
  return g_test_run();
}
