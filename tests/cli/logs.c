/* Logs of counters, of schedulers and of nodes, as people save them. */
#include "tests/support/program.h"

static const char *write_text(const char *name, const char *text) {
  return test_write(name, text, strlen(text));
}

/* "name samples min max mean", a line for each series. */
static char *dup_series(JsonNode *rows) {
  GString *text = g_string_new(NULL);
  for (guint i = 0; i < test_count(rows); i++) {
    JsonObject *row = json_array_get_object_element(json_node_get_array(rows), i);
    if (!json_object_get_boolean_member(row, "derived"))
      g_string_append_printf(text, "%s %d %g %g %g\n", json_object_get_string_member(row, "name"),
                             (int)test_figure(row, "samples"), json_object_get_double_member(row, "min"),
                             json_object_get_double_member(row, "max"),
                             json_object_get_double_member(row, "mean"));
  }
  return g_string_free(text, FALSE);
}

static void check_log(const char *content, const char *expected, int64_t seconds) {
  g_test_message("%s", content);
  g_auto(TestRun) import = BEAMLINE("import", write_text("log", content), "-o", "log.beamline", "--force");
  g_assert_cmpstr(import.err, ==, "");
  g_autoptr(JsonNode) rows = REPORT("counters", "log.beamline");
  g_autoptr(JsonNode) summary = REPORT("summary", "log.beamline");
  g_autofree char *series = dup_series(rows);
  g_assert_cmpstr(series, ==, expected);
  g_assert_cmpint(test_figure(json_node_get_object(summary), "duration_ns"), ==, seconds * BL_SECOND_NS);
}

static void test_one_table_in_many_spellings(void) {
  static const char *const spellings[] = {
      "time load free\n0 1.5 -2\n10 2.5 4\n",
      "# TIME\tload\tfree\r\n0\t1.5\t-2\r\n\r\n10\t2.5\t4\r\n",
      "\xef\xbb\xbfNight run 3,,\n,,\n\"Time (ms)\",\"load\",\"free\"\n0,1.5,-2\n,,\n10000,2.5,4\n",
      "time;load;free\n0;1,5;-2\ntime;load;free\n10;2,5;4",
      "time; load; free\n0; 1.5; -2\n10; 2.5; 4\n",
      "time | load | free\n-----+------+-----\n10 | 2.5 | 4\n0 | 1.5 | -2\n",
      "Load on 2 hosts\n\nsecs  load  free\n0  1,5  -2\n10  2,5  4\n",
      "timestamp,load,free\n1766000000,1.5,-2\n1766000010,2.5,4\n",
      "timestamp,load,free\n1766000000000,1.5,-2\n1766000010000,2.5,4\n",
      "when,load,free\n2026-03-04T23:59:55Z,1.5,-2\n2026-03-05T01:00:05+01:00,2.5,4\n",
      "date,time,load,free\n04.03.2026,10:00:00,1.5,-2\n04.03.2026,10:00:10,2.5,4\n",
      "date load free\n03/04/2026 11:59:55 AM 1.5 -2\n03/04/2026 12:00:05 PM 2.5 4\n",
      "date,load,free\n12/03/2026 23:59:55,1.5,-2\n13/03/2026 00:00:05,2.5,4\n",
      "load free\nWed Mar  4 10:00:00 UTC 2026 1.5 -2\nWed Mar  4 10:00:10 UTC 2026 2.5 4\n",
      "date,load,free\n\"4 Mar 2026 10:00:00\",1.5,-2\n\"March 4, 2026 10:00:10\",2.5,4\n",
      "time load free\n23:59:55 1.5 -2\n00:00:05 2.5 4\n",
      "time,load,free\n0,1.5,-2\n5,,N/A\n10,2.5,4\n",
      "time,load,free,note\n0,1.5,-2,cold\n10,2.5,4,warm\n",
  };
  for (size_t i = 0; i < G_N_ELEMENTS(spellings); i++)
    check_log(spellings[i], "load 2 1.5 2.5 2\nfree 2 -2 4 1\n", 10);
  check_log("time;load;free\n0;0,5;41.000\n1;#DIV/0!;1.000\n",
            "load 1 0.5 0.5 0.5\nfree 2 1000 41000 21000\n", 1);
}

static void test_vmstat_and_iostat(void) {
  check_log("procs ---memory--- ---cpu---\n r  b  swpd  free  us id\n 1  0     0   900   5 95\n"
            "procs ---memory--- ---cpu---\n r  b  swpd  free  us id\n 3  0     0   700  15 85\n",
            "r 2 1 3 2\nb 2 0 0 0\nswpd 2 0 0 0\nfree 2 700 900 800\nus 2 5 15 10\nid 2 85 95 90\n", 1);
  check_log("disk- --reads-- -writes-- -IO-\n      total  ms total  ms  sec\nsda       1   2     3   4    "
            "5\nsda       3   2     3   4    5\n",
            "sda reads total 2 1 3 2\nsda reads ms 2 2 2 2\nsda writes total 2 3 3 3\nsda writes ms 2 4 4 "
            "4\nsda sec 2 5 5 5\n",
            1);
  check_log("Linux 6.1.0 (box) \t03/24/2026 \t_x86_64_\t(2 CPU)\n\n"
            "03/24/2026 10:00:00 AM\navg-cpu:  %user   %idle\n   1.00   99.00\n\nDevice  tps\nsda  2.00\nsdb "
            " 7.00\n\n"
            "03/24/2026 10:00:05 AM\navg-cpu:  %user   %idle\n   3.00   97.00\n\nDevice  tps\nsda  4.00\n",
            "%user 2 1 3 2\n%idle 2 97 99 98\nsda tps 2 2 4 3\nsdb tps 1 7 7 7\n", 5);
  g_autoptr(JsonNode) summary =
      REPORT("summary", write_text("slow", "a b\n1 2\n3 4\n5 6\n"), "--interval", "5");
  g_assert_cmpint(test_figure(json_node_get_object(summary), "duration_ns"), ==, 10 * BL_SECOND_NS);
}

static void test_sampling_logs(void) {
  const char *queues = "run_queues 1 2 0 1 0.5\nrun_queues 2 2 3 5 4\n";
  check_log("#run_queues\n1.0  4  1\n2.0  5  0\n#run_queues\n", queues, 2);
  check_log("1.0  4  1\n2.0  5  0\n", queues, 2);
  check_log("1.0,1,3\n2.0,0,5\n", queues, 2);
  check_log("My run\n# Process_Count\n1,0\t124\n2,0\t126\n", "process_count 2 124 126 125\n", 2);
}

static void test_doubt_and_damage_are_named(void) {
  static const char *const cases[][2] = {
      {"date,load\n03/04/2026,1\n04/04/2026,2\n", "day first or the month first"},
      {"time load\n0 1,234\n1 2\n", "on line 2, the comma in 1,234"},
      {"date,load\n2026-02-30,1\n2026-03-01,2\n", "does not exist"},
      {"time load\n0 1\n1 2 3\n2 4\n", "1 line that could not be read, line 3"},
      {"time,load,free\n0,1,1\n1,full,2\n2,4,3\n", "1 line that could not be read, line 3"},
      {"time,load,free\n0,about 1,1\n1,2,2\n2,4,3\n", "1 line that could not be read, line 2"},
      {"{0.1,1,2,30}.\n{0.2,1,0,30}.\n", "1 line that could not be read, line 2"},
  };
  for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
    g_auto(TestRun) run = BEAMLINE("import", write_text("bad.log", cases[i][0]), "-o", "-");
    g_assert_cmpint(run.status, ==, i < 3);
    assert_contains(run.err, "bad.log");
    assert_contains(run.err, cases[i][1]);
  }
}

static void test_devo_logs(void) {
  write_text("traffic", "{200,\n [{{node2,node10},2,100},\n  "
                        "{{node10,node10},1,7}]}.\n{400,[]}.\n{600,[{{node2,node10},3,50}]}.\n");
  write_text("nodes", "Node,Zone\nnode2,AB\nnode10,b\nnode3\n");
  write_text("groups", "a b ab");
  g_auto(TestRun) traffic = BEAMLINE("report", "traffic", "traffic", "--csv");
  g_assert_cmpstr(traffic.out, ==, "from,to,count,bytes\nnode2,node10,5,150\nnode10,node10,1,7\n");
  g_auto(TestRun) nodes = BEAMLINE("report", "nodes", "traffic", "nodes", "groups", "--csv");
  assert_contains(nodes.out,
                  "\nnode2,named,,0,,,,a b,,,,,\nnode10,named,,0,,,,b,,,,,\nnode3,named,,0,,,,,,,,,\n");
  g_assert_cmpstr(nodes.err, ==, "");
  write_text("moves", "{1.0e-3,{pid,{0,18,0}},3}.\n{0.002,{pid,{0,19,0}},1}.\n{0.5,{pid,{0,18,0}},4}.\n");
  g_auto(TestRun) moves = BEAMLINE("report", "migrations", "moves", "--csv");
  g_assert_cmpstr(moves.out, ==,
                  "node,pid,name,time_ns,from,to,count\nnonode@nohost,<0.18.0>,,500000000,3,4,1\n");
  static const char *const pictures[][2] = {{"nodes", "nodes"},      {"nodes", "traffic"},
                                            {"traffic", "traffic"},  {"traffic", "groups"},
                                            {"schedulers", "moves"}, {"timeline", "moves"}};
  for (size_t i = 0; i < G_N_ELEMENTS(pictures); i++) {
    g_auto(TestRun) run =
        BEAMLINE("export", pictures[i][0], pictures[i][1], "--topology", "1x2x2", "-o", "-");
    g_assert_cmpstr(run.err, ==, "");
    g_assert_cmpuint(run.out_size, >, 1000);
  }
  g_auto(TestRun) late = BEAMLINE("export", "nodes", "traffic", "--at", "9s", "-o", "-");
  g_auto(TestRun) empty = BEAMLINE("export", "counters", "traffic", "-o", "-");
  assert_contains(late.err, "--at is outside the range");
  assert_contains(empty.err, "no series");
}

static void test_a_log_joins_any_workspace(void) {
  const char *log = write_text("load.csv", "time,load\n0,1\n0.001,3\n");
  const char *const bases[] = {test_fixture("workspaces/format-3-bottleneck.beamline"),
                               test_fixture("bottleneck_otp25.trc.xz")};
  for (size_t i = 0; i < G_N_ELEMENTS(bases); i++) {
    g_auto(TestRun) import = BEAMLINE("import", bases[i], log, "-o", "both.beamline", "--force");
    g_autoptr(JsonNode) before = REPORT("processes", bases[i]);
    g_autoptr(JsonNode) after = REPORT("processes", "both.beamline");
    g_autoptr(JsonNode) rows = REPORT("counters", "both.beamline", write_text("more", "depth\n7\n"),
                                      "--clock-offset", "load.csv=1s", "--to", "1.0005s");
    g_autofree char *series = dup_series(rows);
    g_assert_true(json_node_equal(before, after));
    g_assert_cmpstr(series, ==, "load 1 1 1 1\ndepth 1 7 7 7\n");
  }
  g_auto(TestRun) trace = BEAMLINE("report", "summary", "both.beamline", bases[1]);
  g_assert_cmpint(trace.status, ==, 1);
  assert_contains(trace.err, "only logs can be added");
  g_auto(TestRun) dated = BEAMLINE("report", "summary", bases[1],
                                   write_text("old.csv", "date,load\n2001-01-01,1\n2001-01-02,2\n"));
  assert_contains(dated.err, "its dates do not meet the trace’s");
}

/* Or a report that was saved beside its trace would change the next one. */
static void test_a_table_in_a_folder_of_traces_is_left_out(void) {
  g_auto(TestRun) copy = RUN("cp", "-r", test_fixture("ttb_otp25"), "ttb");
  for (int i = 0; i < 2; i++) {
    g_auto(TestRun) run = BEAMLINE("report", "traffic", "ttb", "-o", "ttb/traffic.csv");
    g_assert_cmpint(run.status, ==, 0);
  }
  g_autoptr(JsonNode) rows = REPORT("counters", "ttb");
  g_autofree char *series = dup_series(rows);
  g_assert_cmpstr(series, ==, "");
}

int main(int argc, char **argv) {
  test_init(&argc, &argv);
  g_test_add_func("/logs/one-table-in-many-spellings", test_one_table_in_many_spellings);
  g_test_add_func("/logs/vmstat-and-iostat", test_vmstat_and_iostat);
  g_test_add_func("/logs/sampling-logs", test_sampling_logs);
  g_test_add_func("/logs/doubt-and-damage-are-named", test_doubt_and_damage_are_named);
  g_test_add_func("/logs/devo-logs", test_devo_logs);
  g_test_add_func("/logs/a-log-joins-any-workspace", test_a_log_joins_any_workspace);
  g_test_add_func("/logs/a-table-in-a-folder-of-traces", test_a_table_in_a_folder_of_traces_is_left_out);
  return g_test_run();
}
