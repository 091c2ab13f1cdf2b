/* Other profilers' files, in and out. */
#include "tests/support/program.h"

#define PROFILE(name) test_fixture("profiles/" name)
#define FPROF test_fixture("fprof_sleeps_otp25.trace.xz")

static void assert_folds_to(const char *text, const char *expected, const char *warning) {
  test_write("in.txt", text, strlen(text));
  g_auto(TestRun) run = BEAMLINE("convert", "folded", "in.txt", "-o", "-");
  g_assert_cmpstr(run.out, ==, expected);
  if (warning)
    assert_contains(run.err, warning);
  else
    g_assert_cmpstr(run.err, ==, "");
}

static void test_folded(void) {
  assert_folds_to("a;b 1\nThread 1;c 40 2\na;b 2.5\na 5.93e-4\n 3\n",
                  " 3\nThread 1;c 40 2\na 0.000593\na;b 3.5\n", NULL);
  assert_folds_to("\xef\xbb\xbf# made by hand\r\n\r\nmain;work\t20.\r\nmain;idle\xc2\xa0"
                  "1",
                  "main;idle 1\nmain;work 20\n", NULL);
  assert_folds_to("My stacks\na;b 1\nno count;here\na;c 2\n", "a;b 1\na;c 2\n",
                  "2 lines that could not be read, the first being line 1");
  assert_folds_to("<0.7.0>;m:f/1;sleep\n<0.7.0>;m:f/1;sleep\n<0.8.0>;Elixir.A.B:g/0\n",
                  "<0.7.0>;m:f/1;sleep 2\n<0.8.0>;Elixir.A.B:g/0 1\n", NULL);
  g_autoptr(JsonNode) awake = REPORT("functions", "in.txt", "--on-scheduler");
  g_autoptr(JsonNode) one = REPORT("functions", "in.txt", "--process", "<0.7.0>");
  g_assert_cmpuint(test_count(awake), ==, 1);
  g_assert_cmpint(test_figure(test_row(awake, "name", "A.B.g/0"), "own"), ==, 1);
  g_assert_cmpint(test_figure(test_row(one, "function", "f"), "total"), ==, 2);
}

static void test_perf_headers(void) {
  assert_folds_to(
      "# ========\nWeb Content 2 41/42 [003] 9.000200: cycles:\n\t1f a::b(int, char)+0x1f (/opt/my app/x "
      "(deleted))\n"
      "\t20 [unknown] (/lib/libc.so.6)\n\n"
      "  dd 7 9.000100: cycles:u:  ff01 outer->inner (/bin/dd)\n"
      "x 8 9.000100: cycles:\n\n"
      "x 8 9.000300: cycles:\n\tnot a frame\n\t30 $'Elixir.Enum':'-map/2-fun-0-'/1+0x51 (/tmp/perf-8.map)\n",
      "Web Content 2;[libc.so.6];a::b(int, char) 1\ndd;outer;inner 1\nx 1\nx;Elixir.Enum:-map/2-fun-0-/1 1\n",
      "1 line that could not be read, line 10");
  g_autoptr(JsonNode) early = REPORT("functions", "in.txt", "--to", "50us");
  g_assert_cmpuint(test_count(early), ==, 2);
  assert_folds_to("node 31 cpu-clock:\n  1a f (/x)\n  1b main (/x)\n", "node;main;f 1\n", NULL);
}

static void test_each_perf_event_is_a_profile(void) {
  g_autoptr(JsonNode) summary = REPORT("summary", PROFILE("fib.perf"));
  g_autoptr(JsonNode) profiles = REPORT("profiles", PROFILE("fib.perf"));
  g_autoptr(JsonNode) faults = REPORT("functions", PROFILE("fib.perf"));
  g_autoptr(JsonNode) time =
      REPORT("functions", PROFILE("fib.perf"), "--profile", "cpu-clock", "--process", "1_scheduler");
  g_auto(TestRun) wrong = BEAMLINE("report", "functions", PROFILE("fib.perf"), "--profile", "cycles");
  g_assert_cmpint(test_figure(json_node_get_object(summary), "samples"), ==, 9);
  g_assert_cmpint(test_figure(test_row(profiles, "name", "cpu-clock"), "samples"), ==, 6);
  g_assert_cmpint(test_sum(faults, "own"), ==, 3);
  g_assert_cmpint(test_figure(test_row(time, "name", "callers:fib/1"), "total_ns"), ==, INT64_C(6) * 6666666);
  g_assert_cmpint(test_figure(test_row(time, "name", "callers:fib/1"), "arity"), ==, 1);
  assert_contains(wrong.err, "page-faults, cpu-clock");
}

static void test_aggregations(void) {
  assert_folds_to("CPU     ID                    FUNCTION:NAME\n  0  11   :tick-1s \n\n   unix`trap+0x2c\n\n "
                  "  app`main+0x1\n   0x10\n     3\n\n"
                  "   app`lost\n",
                  "0x10;app`main;unix`trap 3\n", "line 10");
  assert_folds_to(" 0xff10 : inner+0x6a/0x89 [kernel]\n 0xff20 : outer+0x1/0x2 [ext4] (inexact)\n\t2\n\t5\n",
                  " 5\nouter;inner 2\n", NULL);
  assert_folds_to("Attaching 1 probe...\n\n@[\n    f+12\n    main+3\n]: 4\n@[]: 1\n", " 1\nmain;f 4\n", NULL);
  g_auto(TestRun) keyed =
      BEAMLINE("convert", "folded", PROFILE("odd.bpftrace"), "--profile", "@late", "-o", "-");
  g_autoptr(JsonNode) profiles = REPORT("profiles", PROFILE("odd.bpftrace"));
  g_assert_cmpstr(keyed.out, ==, "q;0x564a6523c1a1 3\n");
  g_assert_cmpint(test_sum(profiles, "samples"), ==, 9);
}

static void test_backtraces(void) {
  assert_folds_to("Pid <0.34.0>\nProgram counter: 0x01 (timer:sleep/1 + 64)\nCP: 0x00 (invalid)\n"
                  "0x02 Return addr 0x03 (d:'g x'/1 + 376)\ny(0)     Catch 0x04 (d:h/0 + 8)\n"
                  "0x05 Return addr 0x06 (<terminate process normally>)\n"
                  "Pid <0.35.0>\nProgram counter: 0x01 (d:h/0 + 8)\n.\n",
                  "d:g x/1;timer:sleep/1 1\nd:h/0 1\n", NULL);
  g_autoptr(JsonNode) functions = REPORT("functions", PROFILE("fib.backtraces"), "--process", "<0.79.0>");
  g_assert_cmpint(test_figure(test_row(functions, "function", "fib"), "total"), ==, 3);
}

static void assert_figures(JsonNode *rows, const char *name, int64_t calls, int64_t own, int64_t total) {
  g_assert_cmpint(test_figure(test_row(rows, "name", name), "calls"), ==, calls);
  g_assert_cmpint(test_figure(test_row(rows, "name", name), "own"), ==, own);
  g_assert_cmpint(test_figure(test_row(rows, "name", name), "total"), ==, total);
}

static void test_graphs(void) {
  g_autoptr(JsonNode) fprof = REPORT("functions", PROFILE("naps.analysis"));
  g_autoptr(JsonNode) gprof = REPORT("functions", PROFILE("work.gprof"));
  g_autoptr(JsonNode) gprof_calls = REPORT("calls", PROFILE("work.gprof"));
  g_autoptr(JsonNode) callgrind = REPORT("functions", PROFILE("small.callgrind"));
  assert_figures(fprof, "callers:collect/1", 1, 57000, 1219000);
  assert_figures(fprof, "suspend", 4, 6198000, 6198000);
  assert_figures(gprof, "spin", 3, 80000000, 80000000);
  assert_figures(gprof, "fib", 11405773, 10000000, 10000000);
  g_assert_cmpint(test_figure(test_row(gprof_calls, "callee", "odd"), "calls"), ==, 500);
  /* As callgrind_annotate has them, with its levels of recursion added up. */
  assert_figures(callgrind, "fib", 177, 2917, 2917);
  assert_figures(callgrind, "even", 4, 60, 108);
  g_assert_cmpint(test_sum(callgrind, "own"), ==, 3041);
  static const char eep[] = "events: Time\nsummary: 9\n\nob=<0.1.0>\nfl=a\nfn=a:b/2\n1 "
                            "4\ncfl=a\ncfn={a,b,3}\ncalls=2 1\n1 5\n\nfn=a:b/3\n1 5\n";
  test_write("eep.txt", eep, strlen(eep));
  g_autoptr(JsonNode) erlang = REPORT("functions", "eep.txt", "--process", "<0.1.0>");
  assert_figures(erlang, "a:b/2", 0, 4000, 9000);
  assert_figures(erlang, "a:b/3", 2, 5000, 5000);
}

static void assert_refused(TestRun run, const char *cause) {
  g_auto(TestRun) owned = run;
  g_assert_cmpint(owned.status, ==, 1);
  assert_contains(owned.err, cause);
  g_assert_false(g_file_test(test_scratch("out.png"), G_FILE_TEST_EXISTS));
}

static void test_says_what_a_file_lacks(void) {
  assert_refused(BEAMLINE("export", "flame", PROFILE("naps.analysis"), "-o", "out.png"),
                 "neither whole stacks");
  assert_refused(BEAMLINE("export", "activities", PROFILE("fib.perf"), "-o", "out.png"), "when a call began");
  assert_refused(BEAMLINE("export", "timeline", PROFILE("odd.bpftrace"), "-o", "out.png"), "keeps no times");
  assert_refused(BEAMLINE("export", "callgraph", test_fixture("signals_otp25.trc"), "-o", "out.png"),
                 "no traced calls");
  assert_refused(BEAMLINE("export", "histogram", FPROF, "--function", "no:such/1", "-o", "out.png"),
                 "no:such/1");
  assert_refused(BEAMLINE("convert", "chrome", PROFILE("work.gprof"), "-o", "out.png"), "no timeline");
  assert_refused(BEAMLINE("convert", "folded", FPROF, "--from", "100s", "-o", "out.png"),
                 "none of that lies");
  test_write("wide.txt",
             "\xff\xfe"
             "a\0;\0b\0 \0"
             "1\0",
             12);
  assert_refused(BEAMLINE("report", "functions", "wide.txt"), "not UTF-8");
  test_write("latin.txt", "a;b 1\nc;\xe5 2\n", 12);
  assert_refused(BEAMLINE("report", "functions", "latin.txt"), "line 2 is not UTF-8");
  test_write("bare.txt", "CPU ID FUNCTION:NAME\n", 21);
  assert_refused(BEAMLINE("report", "functions", "bare.txt"), "bare.txt holds no stack");
}

static void test_folded_and_callgrind_read_back(void) {
  g_autoptr(JsonNode) original = REPORT("functions", FPROF);
  for (const char *const *format = (const char *[]){"folded", "callgrind", NULL}; *format; format++) {
    g_auto(TestRun) run = BEAMLINE("convert", *format, FPROF, "-o", *format);
    g_autoptr(JsonNode) copy = REPORT("functions", *format);
    g_assert_cmpint(test_sum(copy, "own"), ==, test_sum(original, "own"));
    g_assert_cmpint(test_figure(test_row(copy, "name", "lists:sort/1"), "total"), ==,
                    test_figure(test_row(original, "name", "lists:sort/1"), "total"));
    g_assert_cmpint(test_figure(test_row(copy, "name", "suspend"), "own"), ==,
                    test_figure(test_row(original, "name", "suspend"), "own"));
  }
}

#define CONVERT(...) test_json((const char *[]){test_beamline(), "convert", __VA_ARGS__, "-o", "-", NULL})

static int64_t count_events(JsonNode *trace, const char *phase, const char *category) {
  JsonArray *events = json_object_get_array_member(json_node_get_object(trace), "traceEvents");
  int64_t count = 0;
  for (guint i = 0; i < json_array_get_length(events); i++) {
    JsonObject *event = json_array_get_object_element(events, i);
    count += g_str_equal(json_object_get_string_member(event, "ph"), phase) &&
             g_str_equal(json_object_get_string_member_with_default(event, "cat", ""), category);
  }
  return count;
}

static void test_chrome(void) {
  const char *messages = test_fixture("bottleneck_otp25.trc.xz");
  g_autoptr(JsonNode) trace = CONVERT("chrome", messages);
  g_autoptr(JsonNode) summary = REPORT("summary", messages);
  g_autoptr(JsonNode) states = REPORT("states", messages);
  g_assert_cmpint(count_events(trace, "s", "message"), ==,
                  test_figure(json_node_get_object(summary), "paired_messages"));
  g_assert_cmpint(count_events(trace, "f", "message"), ==, count_events(trace, "s", "message"));
  g_assert_cmpint(count_events(trace, "X", "state"), ==, test_count(states));
  g_autoptr(JsonNode) calls = CONVERT("chrome", FPROF, "--from", "1ms");
  g_autoptr(JsonNode) activities = REPORT("activities", FPROF, "--from", "1ms");
  g_assert_cmpint(count_events(calls, "X", "call"), ==, test_count(activities));
  g_assert_cmpuint(test_count(activities), >, 100);
}

static JsonObject *first_profile(JsonNode *file) {
  return json_array_get_object_element(json_object_get_array_member(json_node_get_object(file), "profiles"),
                                       0);
}

static void test_speedscope(void) {
  g_autoptr(JsonNode) evented = CONVERT("speedscope", FPROF, "--from", "300us");
  JsonArray *events = json_object_get_array_member(first_profile(evented), "events");
  g_autoptr(GArray) open = g_array_new(FALSE, FALSE, sizeof(int64_t));
  int64_t latest_ns = 300000;
  for (guint i = 0; i < json_array_get_length(events); i++) {
    JsonObject *event = json_array_get_object_element(events, i);
    int64_t frame = test_figure(event, "frame");
    g_assert_cmpint(test_figure(event, "at"), >=, latest_ns);
    latest_ns = test_figure(event, "at");
    if (g_str_equal(json_object_get_string_member(event, "type"), "O")) {
      g_array_append_val(open, frame);
      continue;
    }
    g_assert_cmpint(g_array_index(open, int64_t, open->len - 1), ==, frame);
    g_array_set_size(open, open->len - 1);
  }
  g_assert_cmpuint(open->len, ==, 0);
  g_assert_cmpint(latest_ns, >, 300000);
  g_autoptr(JsonNode) sampled = CONVERT("speedscope", PROFILE("odd.bpftrace"));
  g_assert_cmpuint(json_array_get_length(json_object_get_array_member(first_profile(sampled), "samples")), ==,
                   3);
  g_assert_cmpint(test_figure(first_profile(sampled), "endValue"), ==, 3);
}

/* `go tool pprof -raw` reads these bytes as one sample of 300, in b under a. */
static void test_pprof(void) {
  static const char expected[] = "\x32\x00"
                                 "\x32\x01"
                                 "a\x32\x00\x2a\x06\x08\x01\x10\x01\x20\x02\x22\x06\x08\x01\x22\x02\x08\x01"
                                 "\x32\x01"
                                 "b\x32\x00\x2a\x06\x08\x02\x10\x03\x20\x04\x22\x06\x08\x02\x22\x02\x08\x02"
                                 "\x32\x06stacks\x32\x05"
                                 "count\x0a\x04\x08\x05\x10\x06"
                                 "\x12\x08\x0a\x02\x02\x01\x12\x02\xac\x02";
  test_write("in.txt", "a;b 300\n", 8);
  g_auto(TestRun) run = BEAMLINE("convert", "pprof", "in.txt", "-o", "out.gz");
  g_auto(TestRun) unpacked = RUN("gzip", "-dc", "out.gz");
  g_assert_cmpmem(unpacked.out, unpacked.out_size, expected, sizeof expected - 1);
}

static void test_pictures(void) {
  for (const char *const *view = (const char *[]){"flame", "callgraph", "activities", "histogram", NULL};
       *view; view++) {
    g_auto(TestRun) run = BEAMLINE("export", *view, FPROF, "-o", "-");
    g_assert_cmpstr(run.err, ==, "");
    g_assert_true(g_str_has_prefix(run.out, "\x89PNG"));
  }
  g_auto(TestRun) run =
      BEAMLINE("export", "callgraph", PROFILE("work.gprof"), "--function", "odd", "-o", "odd.dot");
  g_autoptr(GBytes) bytes = test_read(test_scratch("odd.dot"));
  g_autofree char *dot = g_strndup(g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes));
  assert_contains(dot, "main\\nown 0 · total 120 ms · 100%");
  assert_contains(dot, "500×");
  g_assert_null(strstr(dot, "spin"));
}

int main(int argc, char **argv) {
  test_init(&argc, &argv);
  g_test_add_func("/profiles/folded", test_folded);
  g_test_add_func("/profiles/perf-headers", test_perf_headers);
  g_test_add_func("/profiles/each-perf-event-is-a-profile", test_each_perf_event_is_a_profile);
  g_test_add_func("/profiles/aggregations", test_aggregations);
  g_test_add_func("/profiles/backtraces", test_backtraces);
  g_test_add_func("/profiles/graphs", test_graphs);
  g_test_add_func("/profiles/says-what-a-file-lacks", test_says_what_a_file_lacks);
  g_test_add_func("/profiles/folded-and-callgrind-read-back", test_folded_and_callgrind_read_back);
  g_test_add_func("/profiles/chrome", test_chrome);
  g_test_add_func("/profiles/speedscope", test_speedscope);
  g_test_add_func("/profiles/pprof", test_pprof);
  g_test_add_func("/profiles/pictures", test_pictures);
  return g_test_run();
}
