/* Recordings say where and when they were made, and many of them make one dataset. */
#include "tests/support/recording.h"

static void test_origin(void) {
  const char *erl = test_prepare_vm("system");
  if (!erl)
    return;
  g_autoptr(GDateTime) before = g_date_time_new_now_utc();
  g_auto(TestRun) run =
      record_call(erl, "", "erlang is_alive -eval register(sleeper,self()),timer:sleep(1500),halt()");
  g_autoptr(JsonNode) whole = REPORT("summary", OUT);
  JsonObject *summary = json_node_get_object(whole);
  g_assert_cmpstr(test_text(summary, "host"), ==, g_get_host_name());
  g_assert_cmpstr(test_text(summary, "program"), ==, "erl");
  g_autoptr(GDateTime) started = g_date_time_new_from_iso8601(test_text(summary, "started"), NULL);
  g_assert_cmpint(g_date_time_difference(started, before), >, 0);
  g_assert_cmpint(g_date_time_difference(started, before), <, G_TIME_SPAN_MINUTE);

  g_autoptr(GDateTime) moment = g_date_time_add(started, G_TIME_SPAN_SECOND / 2);
  g_autoptr(GDateTime) local = g_date_time_to_local(moment);
  g_autoptr(GTimeZone) zone = g_time_zone_new_offset(-5 * 3600);
  g_autoptr(GDateTime) elsewhere = g_date_time_to_timezone(moment, zone);
  g_autofree char *of_day = g_date_time_format(local, "%T.%f");
  g_autofree char *dated = g_date_time_format_iso8601(elsewhere);
  for (const char *const *time = (const char *[]){of_day, dated, NULL}; *time; time++) {
    g_autoptr(JsonNode) states = REPORT("states", OUT, "--process", "sleeper", "--from", *time);
    g_assert_cmpfloat_with_epsilon((double)test_figure(test_nth(states, 0), "from_ns"), 5e8, 2e6);
  }
  assert_ends(BEAMLINE("report", "summary", OUT, "--from", "2101-01-01 10:00"), 1, "--from");
}

static char *ask_duckdb(const char *duckdb, const char *query) {
  g_auto(TestRun) run = RUN(duckdb, "-csv", "-noheader", "-c", query);
  g_assert_cmpstr(run.err, ==, "");
  return g_strchomp(g_steal_pointer(&run.out));
}

static void assert_equals_sqlite(const char *duckdb, const char *table, const char *columns) {
  g_autofree char *ours = g_strdup_printf("SELECT %s FROM %s", columns, table);
  g_autofree char *theirs =
      g_strdup_printf("SELECT %s FROM 'fleet/%s/*/*recorded*/*.parquet'", columns, table);
  g_autofree char *answer = ask_duckdb(duckdb, theirs);
  g_assert_cmpfloat_with_epsilon(g_ascii_strtod(answer, NULL), query_number(ours), 1e-9 * query_number(ours));
}

static void test_dataset(void) {
  const char *duckdb = g_getenv("BEAMLINE_DUCKDB");
  if (!duckdb)
    g_test_skip("DuckDB is for ./dev test --all, with micromamba");
  const char *erl = duckdb ? test_prepare_vm("system") : NULL;
  if (!erl)
    return;
  g_auto(TestRun) run = record_call(erl, "", "recorded main calls 4 40000");
  for (int times = 0; times < 2; times++)
    assert_ends(BEAMLINE("convert", "dataset", OUT, test_fixture("backlog_otp25.trc"), "-o", "fleet"), 0, "");
  assert_equals_sqlite(duckdb, "messages", "count(*) + count(peer_name) + sum(length(label)) + sum(time_ns)");
  assert_equals_sqlite(duckdb, "processes", "count(*) + count(name) + sum(length(pid))");
  assert_equals_sqlite(duckdb, "readings", "sum(value)");
  g_autofree char *recordings = ask_duckdb(
      duckdb, "SELECT count(DISTINCT recording) FROM read_parquet('fleet/*/*/*/*', union_by_name = true)");
  g_assert_cmpstr(recordings, ==, "2");

  g_auto(TestRun) query =
      RUN("sed", "-n", "/^```sql/,/^```$/{/^```/!p}", test_source("docs/reference/production.md"));
  g_autofree char *answer = ask_duckdb(duckdb, query.out);
  assert_contains(answer, "counter");
}

int main(int argc, char **argv) {
  test_init(&argc, &argv);
  g_test_add_func("/fleet/origin", test_origin);
  g_test_add_func("/fleet/dataset", test_dataset);
  return g_test_run();
}
