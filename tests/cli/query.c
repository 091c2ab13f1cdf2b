#include "core/features/registry.h"
#include "core/store/sql/sql.h"
#include "tests/support/program.h"

#define BOTTLENECK test_fixture("bottleneck_otp29.trc.xz")

static char *ask(const char *input, const char *sql) {
  g_auto(TestRun) run = BEAMLINE("query", input, sql, "--csv");
  g_assert_cmpstr(run.status ? run.err : "", ==, "");
  return g_strchomp(g_strdup(strchr(run.out, '\n') + 1));
}

static void assert_answer(const char *input, const char *sql, const char *expected) {
  g_autofree char *answer = ask(input, sql);
  g_assert_cmpstr(answer, ==, expected);
}

static void test_events_agree_with_the_figures(void) {
  assert_answer(
      BOTTLENECK,
      "SELECT count(*), sum(running_ns = (SELECT sum(duration_ns) FROM states WHERE process = id AND state = "
      "'running')), "
      "sum(gc_ns = (SELECT total(duration_ns) FROM states WHERE process = id AND gc)), "
      "sum(sent_bytes = (SELECT total(bytes) FROM messages m WHERE m.pid = p.pid AND direction = 'send')) "
      "FROM processes p WHERE entry = 'wl:client/1'",
      "20,20,20,20");
  assert_answer(
      BOTTLENECK,
      "SELECT count(*), count(DISTINCT caller) FROM calls WHERE name = 'counter' AND label = 'call bump'",
      "200,20");
  assert_answer(
      BOTTLENECK,
      "SELECT (SELECT sum(running * duration_ns) FROM concurrency) = sum(running_ns) FROM processes", "1");
  g_autoptr(JsonNode) functions = REPORT("functions", test_fixture("fprof_otp25.trace.xz"));
  g_autofree char *own = ask(test_fixture("fprof_otp25.trace.xz"),
                             "SELECT sum(duration_ns) FROM frames WHERE function = 'calls:fib/1'");
  g_assert_cmpint(g_ascii_strtoll(own, NULL, 10), ==,
                  test_figure(test_row(functions, "name", "calls:fib/1"), "own_ns"));
  assert_answer(test_write("load.csv", "time,load\n0,1.5\n1,-2\n2,4\n", 25),
                "SELECT value FROM readings WHERE name = 'load'", "1.5\n-2\n4");
}

/* A unary plus hides a limit from the virtual table, so SQLite then checks a plain scan. */
static void test_limits_lose_no_row(void) {
  static const char *const tables[][3] = {
      {"states", "from_ns", "to_ns"}, {"messages", "time_ns", "time_ns"}, {"calls", "from_ns", "to_ns"}};
  static const char *const operators[] = {"<", "<=", "=", ">", ">="};
  g_auto(TestRecording) test = test_recording(test_import(BOTTLENECK, NULL));
  g_autoptr(GRand) random = g_rand_new_with_seed(7);
  int64_t rows = 0;
  for (int round = 0; round < 150; round++) {
    const char *const *table = tables[round % 3];
    const char *column = table[g_rand_int_range(random, 1, 3)];
    g_autofree char *limit =
        g_strdup_printf("#%s %s (SELECT %s FROM %s LIMIT 1 OFFSET %d) %s #%s", column,
                        operators[g_rand_int_range(random, 0, 5)], column, table[0],
                        g_rand_int_range(random, 0, 200), g_rand_boolean(random) ? "AND" : "OR",
                        (const char *[]){"name = 'counter'", "process IN (2, 5, 9)", "pid = '<0.101.0>'",
                                         "name = 'COUNTER' COLLATE NOCASE"}[round % 4]);
    g_autofree char *used = g_strdelimit(g_strdup(limit), "#", ' ');
    g_autofree char *text =
        g_strdup_printf("SELECT (SELECT count(*) FROM %s WHERE %s), (SELECT count(*) FROM %s WHERE %s)",
                        table[0], used, table[0], g_strdelimit(limit, "#", '+'));
    g_autoptr(BlSql) sql = bl_sql_start(test.reader, bl_all_streams(), text, NULL);
    const BlSqlValue *counts = bl_sql_next(sql);
    g_assert_cmpint(counts[0].integer, ==, counts[1].integer);
    rows += counts[0].integer;
  }
  g_assert_cmpint(rows, >, 1000);
}

static void test_only_reads(void) {
  static const char *const writes[] = {"DELETE FROM processes",
                                       "ATTACH 'new.db' AS new",
                                       "VACUUM INTO 'new.db'",
                                       "CREATE TEMP TABLE t (x)",
                                       "PRAGMA journal_mode = WAL",
                                       "DELETE FROM states",
                                       "UPDATE sqlite_master SET sql = ''"};
  for (size_t i = 0; i < G_N_ELEMENTS(writes); i++)
    assert_ends(BEAMLINE("query", BOTTLENECK, writes[i]), 1, "query can only read");
  g_assert_false(g_file_test(test_scratch("new.db"), G_FILE_TEST_EXISTS));
  assert_ends(BEAMLINE("query", BOTTLENECK, "SELECT 1; SELECT 2"), 2, "one query at a time");
  assert_ends(BEAMLINE("query", BOTTLENECK, "SELECT nothing_such FROM calls", "-o", "out.csv"), 1,
              "no such column: nothing_such");
  g_assert_false(g_file_test(test_scratch("out.csv"), G_FILE_TEST_EXISTS));
  assert_answer(BOTTLENECK, "SELECT 1; -- a remark", "1");
}

static void test_values_stay_what_they_are(void) {
  g_autoptr(JsonNode) rows = test_json((const char *[]){
      test_beamline(), "query", BOTTLENECK,
      "SELECT -1 AS a, 'x' AS a, NULL AS \"q\"\"\", 0.25 AS b, x'ff00' AS c, 1e999 AS d", "--json", NULL});
  g_autofree char *json = json_to_string(rows, FALSE);
  g_assert_cmpstr(json, ==,
                  "[{\"a\":-1,\"a:2\":\"x\",\"q\\\"\":null,\"b\":0.25,\"c\":\"ff00\",\"d\":\"Inf\"}]");
  assert_answer(BOTTLENECK, "SELECT '=1+1', 'a,b'", "'=1+1,\"a,b\"");
}

static gpointer cancel_soon(gpointer cancellable) {
  g_usleep(50000);
  g_cancellable_cancel(cancellable);
  return NULL;
}

static void test_cancel_and_examples(void) {
  g_autoptr(BlWorkspace) workspace = test_import(BOTTLENECK, NULL);
  g_autoptr(GCancellable) cancellable = g_cancellable_new();
  g_autoptr(GError) error = NULL;
  BlReader *reader = bl_workspace_borrow(workspace, cancellable);
  BlSql *endless = bl_sql_start(
      reader, bl_all_streams(),
      "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i FROM n) SELECT count(*) FROM n, states", NULL);
  GThread *canceller = g_thread_new(NULL, cancel_soon, cancellable);
  g_assert_null(bl_sql_next(endless));
  g_assert_false(bl_sql_check(endless, &error));
  g_assert_error(error, G_IO_ERROR, G_IO_ERROR_CANCELLED);
  g_thread_join(canceller);
  bl_sql_free(endless);
  bl_reader_give_back(reader);
  g_auto(TestRecording) test = test_recording(bl_workspace_ref(workspace));
  for (const BlSqlNote *example = bl_sql_examples; example->name; example++) {
    g_autoptr(BlSql) sql = bl_sql_start(test.reader, bl_all_streams(), example->text, NULL);
    g_assert_nonnull(bl_sql_next(sql));
  }
}

static void test_schema_is_documented(void) {
  g_auto(TestRun) run = BEAMLINE("query", BOTTLENECK, "--schema");
  g_autofree char *manual = NULL;
  g_assert_true(g_file_get_contents(test_source("docs/reference/workspace.md"), &manual, NULL, NULL));
  *strstr(run.out, "\nprocesses: ") = '\0';
  g_auto(GStrv) words = g_regex_split_simple("[:,\n] ?", run.out, 0, 0);
  g_assert_cmpuint(g_strv_length(words), >, 50);
  for (char **word = words; *word; word++) {
    g_autofree char *quoted = g_strconcat("`", *word, "`", NULL);
    assert_contains(manual, quoted);
  }
}

int main(int argc, char **argv) {
  test_init(&argc, &argv);
  g_test_add_func("/query/figures", test_events_agree_with_the_figures);
  g_test_add_func("/query/limits", test_limits_lose_no_row);
  g_test_add_func("/query/only-reads", test_only_reads);
  g_test_add_func("/query/values", test_values_stay_what_they_are);
  g_test_add_func("/query/cancel", test_cancel_and_examples);
  g_test_add_func("/query/schema", test_schema_is_documented);
  return g_test_run();
}
