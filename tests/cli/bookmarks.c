#include "core/store/catalog/bookmarks.h"
#include "core/features/registry.h"
#include "core/store/sql/sql.h"
#include "tests/support/program.h"

#include <glib/gstdio.h>

#define BOTTLENECK test_fixture("bottleneck_otp29.trc.xz")

static void assert_notes(const char *input, const char *expected) {
  g_autoptr(JsonNode) rows = REPORT("bookmarks", input);
  g_autoptr(GString) notes = g_string_new(NULL);
  for (guint i = 0; i < test_count(rows); i++)
    g_string_append_printf(notes, "%s%s", i ? " " : "", test_text(test_nth(rows, i), "note"));
  g_assert_cmpstr(notes->str, ==, expected);
}

static void add(const char *input, const char *from, const char *note) {
  assert_ends(BEAMLINE("bookmark", input, "--from", from, "--note", note), 0, "");
}

static void forget_all_but_files(void) {
  assert_ends(RUN("rm", "-rf", test_home(".cache"), test_home(".local")), 0, "");
}

static void test_outlive_the_cache(void) {
  add(BOTTLENECK, "20ms", "later");
  assert_ends(BEAMLINE("bookmark", BOTTLENECK, "--to", "5ms", "--process", "counter", "--note", "earlier"), 0,
              "");
  assert_ends(RUN("rm", "-r", test_home(".cache/beamline")), 0, "");
  assert_ends(RUN("cp", BOTTLENECK, "moved.xz"), 0, "");
  assert_notes("moved.xz", "earlier later");
  assert_notes(test_fixture("bottleneck_otp25.trc.xz"), "");
  g_autoptr(JsonNode) rows = REPORT("bookmarks", BOTTLENECK);
  g_assert_cmpstr(test_text(test_nth(rows, 0), "pid"), ==, "<0.89.0>");
  g_assert_cmpint(test_figure(test_nth(rows, 0), "to_ns"), ==, 5000000);
  assert_ends(BEAMLINE("bookmark", BOTTLENECK, "--remove", "1"), 0, "");
  assert_notes(BOTTLENECK, "later");
  assert_ends(BEAMLINE("bookmark", BOTTLENECK, "--remove", "2"), 1, "has 1 bookmark");
  assert_ends(BEAMLINE("bookmark", BOTTLENECK, "--from", "9s", "--note", "x"), 1, "none of that");
  assert_ends(BEAMLINE("bookmark", BOTTLENECK), 2, "--note or --remove");
}

static void test_travel_in_the_workspace(void) {
  add(BOTTLENECK, "1ms", "of-the-trace");
  assert_ends(BEAMLINE("import", BOTTLENECK, "-o", "one.beamline"), 0, "");
  add("one.beamline", "2ms", "of-the-workspace");
  assert_notes(BOTTLENECK, "of-the-trace");
  const char *log = test_write("load.csv", "time,load\n0,1\n1,2\n", 18);
  assert_ends(BEAMLINE("bookmark", "one.beamline", log, "--from", "3ms", "--note", "with-a-log"), 0, "");
  assert_ends(BEAMLINE("import", "one.beamline", log, "-o", "two.beamline"), 0, "");
  forget_all_but_files();
  assert_notes("one.beamline", "of-the-trace of-the-workspace with-a-log");
  assert_notes("two.beamline", "of-the-trace of-the-workspace with-a-log");
  assert_ends(RUN("cp", test_fixture("workspaces/format-3-bottleneck.beamline"), "old.beamline"), 0, "");
  g_chmod(test_scratch("old.beamline"), 0644);
  add("old.beamline", "0", "in-format-3");
  forget_all_but_files();
  assert_notes("old.beamline", "in-format-3");
}

/* A query that is under way keeps writers out, as a file that cannot be written does. */
static void test_wait_beside_a_locked_file(void) {
  assert_ends(BEAMLINE("import", BOTTLENECK, "-o", "one.beamline"), 0, "");
  add("one.beamline", "1ms", "first");
  {
    g_auto(TestRecording) test = test_recording(bl_workspace_open(test_scratch("one.beamline"), NULL));
    g_autoptr(BlSql) sql = bl_sql_start(test.reader, bl_all_streams(), "SELECT * FROM processes", NULL);
    g_assert_nonnull(bl_sql_next(sql));
    add("one.beamline", "2ms", "second");
    assert_ends(BEAMLINE("bookmark", "one.beamline", "--remove", "1"), 0, "");
  }
  assert_notes("one.beamline", "second");
  assert_ends(BEAMLINE("import", "one.beamline", "-o", "two.beamline"), 0, "");
  forget_all_but_files();
  assert_notes("two.beamline", "second");
}

int main(int argc, char **argv) {
  test_init(&argc, &argv);
  g_test_add_func("/bookmarks/cache", test_outlive_the_cache);
  g_test_add_func("/bookmarks/workspace", test_travel_in_the_workspace);
  g_test_add_func("/bookmarks/locked", test_wait_beside_a_locked_file);
  return g_test_run();
}
