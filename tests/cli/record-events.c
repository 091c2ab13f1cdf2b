/* What `beamline record` keeps of workloads with known counts, by both back ends and on each release. */
#include "tests/support/vm.h"

#define OUT "out.beamline"

typedef struct {
  const char *release;
  const char *backend;
} Setup;

static const char *erl;
static const Setup *setup;

static bool prepare(gconstpointer data) {
  setup = data;
  erl = test_prepare_vm(setup->release);
  return erl != NULL;
}

/* Both are words between spaces. */
static TestRun record(const char *options, const char *workload) {
  g_autofree char *line = g_strdup_printf(
      "%s record -f -o " OUT " --backend %s %s%s-- %s -noshell +S 4:4 +sbwt none -pa . -run recorded main %s",
      test_beamline(), setup->backend, options, *options ? " " : "", erl, workload);
  g_auto(GStrv) arguments = g_strsplit(line, " ", -1);
  TestRun run = test_run((const char *const *)arguments, NULL);
  if (run.status != 0)
    g_error("exit %d: %s%s", run.status, run.out, run.err);
  return run;
}

static JsonNode *record_and_report(const char *options, const char *workload, const char *table) {
  g_auto(TestRun) run = record(options, workload);
  return REPORT(table, OUT);
}

static guint count_rows(JsonNode *rows, const char *key, const char *part) {
  guint count = 0;
  for (guint i = 0; i < test_count(rows); i++) {
    const char *text = test_text(json_array_get_object_element(json_node_get_array(rows), i), key);
    count += text && strstr(text, part);
  }
  return count;
}

static int64_t summary_figure(const char *key) {
  g_autoptr(JsonNode) summary = REPORT("summary", OUT);
  return test_figure(json_node_get_object(summary), key);
}

static void check_calls(void) {
  g_autoptr(JsonNode) processes = record_and_report("", "calls 20 500", "processes");
  JsonObject *counter = test_row(processes, "name", "counter");
  g_assert_cmpint(test_figure(counter, "received"), ==, 10000);
  g_assert_cmpint(test_figure(counter, "sent"), ==, 10001);
  g_assert_cmpint(test_figure(counter, "running_ns"), >, 0);
  g_assert_cmpstr(test_text(counter, "entry"), ==, "recorded:init/1");
  g_assert_cmpuint(count_rows(processes, "entry", "recorded:client/2"), ==, 20);
  g_assert_cmpuint(count_rows(processes, "entry", "beamline"), ==, 0);
  g_assert_cmpint(summary_figure("paired_messages"), >=, 20000);
  g_assert_cmpint(summary_figure("unpaired_sends"), ==, 0);
  g_autoptr(JsonNode) latency = REPORT("latency", OUT, "--process", "counter");
  g_assert_cmpint(test_sum(latency, "count"), ==, 10000);

  JsonObject *code_server = test_row(processes, "name", "code_server");
  g_assert_cmpstr(test_text(code_server, "parent"), ==,
                  test_text(test_row(processes, "name", "kernel_sup"), "pid"));
  g_assert_cmpstr(test_text(test_row(processes, "name", "kernel_sup"), "entry"), ==, "kernel:init/1");
  g_assert_cmpint(test_figure(test_row(processes, "name", "kernel_sup"), "running_ns"), ==, 0);
  g_autoptr(JsonNode) nodes = REPORT("nodes", OUT);
  g_assert_cmpstr(test_text(test_row(nodes, "node", "nonode@nohost"), "recorder"), ==, setup->backend);
}

static void check_aspects(void) {
  g_autoptr(JsonNode) bare =
      record_and_report("--without messages,gc,schedulers,ports,samples", "calls 2 500", "processes");
  JsonObject *counter = test_row(bare, "name", "counter");
  g_assert_cmpint(test_figure(counter, "running_ns"), >, 0);
  for (const char *const *key = (const char *[]){"sent", "gc_ns", "migrations", NULL}; *key; key++)
    g_assert_cmpint(test_figure(counter, *key), ==, BL_UNKNOWN);
  g_assert_cmpint(summary_figure("ports"), ==, 0);

  g_auto(TestRun) run = record("--with runnable", "calls 8 500");
  g_autoptr(JsonNode) exact = REPORT("processes", OUT);
  bool is_left_out = g_str_equal(setup->backend, "bifs");
  g_assert_cmpint(strstr(run.err, "without runnable: system_profile can crash") != NULL, ==, is_left_out);
  g_assert_cmpint(json_object_get_boolean_member(test_row(exact, "name", "counter"), "runnable_inferred"), ==,
                  is_left_out);
  g_assert_cmpint(test_figure(test_row(exact, "name", "counter"), "runnable_ns"), >, 0);
  g_assert_cmpuint(count_rows(exact, "entry", "recorded:client/2"), ==, 8);

  g_autoptr(JsonNode) nodes = record_and_report("--with sequences", "charts", "nodes");
  g_autofree char *groups =
      json_to_string(json_object_get_member(test_row(nodes, "node", "b@host"), "groups"), FALSE);
  g_assert_cmpstr(groups, ==, "[\"front\"]");
  g_auto(TestRecording) test = test_recording(bl_workspace_open(test_scratch(OUT), NULL));
  g_assert_cmpint(test.recording->charts, ==, 2);
  for (guint i = 0; i < test.recording->profiles->len; i++)
    g_assert_true(bl_profile_is_sampled_time(bl_recording_profile(test.recording, i)));
}

static void check_dirty_schedulers(void) {
  g_autoptr(JsonNode) processes = record_and_report("", "dirty", "processes");
  g_assert_cmpint(test_figure(test_row(processes, "name", "dirty"), "running_ns"), >=, 20 * INT64_C(1500000));
  g_auto(TestRecording) test = test_recording(bl_workspace_open(test_scratch(OUT), NULL));
  g_assert_true(test.recording->contents & BL_HAS_DIRTY_RUNS);
}

static void check_exit_reasons(void) {
  static const char *const cases[][2] = {{"raised", "{'Elixir.KeyError',_}"},
                                         {"large", "{'Elixir.Large',_}"},
                                         {"no_struct", "{#{…},_}"},
                                         {"text", "{<<…>>,_}"},
                                         {"string", "{[…],_}"},
                                         {"result", "{_,_}"}};
  g_autoptr(JsonNode) processes = record_and_report("", "reasons", "processes");
  for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
    g_assert_cmpstr(test_text(test_row(processes, "name", cases[i][0]), "exit_reason"), ==, cases[i][1]);
}

static void test_events(gconstpointer data) {
  if (!prepare(data))
    return;
  check_calls();
  check_aspects();
  check_dirty_schedulers();
  check_exit_reasons();
}

static void test_terms(gconstpointer data) {
  enum { FIRST_CUT = 38 };
  if (!prepare(data))
    return;
  for (int is_exact = 0; is_exact <= 1; is_exact++) {
    g_auto(TestRun) run = record(is_exact ? "--exact-sizes" : "", "terms");
    g_auto(GStrv) sizes = g_strsplit(g_strchomp(run.out), "\n", -1);
    g_autoptr(JsonNode) messages = REPORT("messages", OUT);
    g_assert_cmpstr(run.out + strspn(run.out, "0123456789\n"), ==, "");
    g_assert_cmpuint(g_strv_length(sizes), ==, 47);
    for (guint i = 0; sizes[i]; i++) {
      g_autofree char *name = g_strdup_printf("sink%u", i + 1);
      JsonObject *row = test_row(messages, "to_name", name);
      bool is_cut = !is_exact && i + 1 >= FIRST_CUT && g_str_equal(setup->backend, "nif");
      int64_t size = g_ascii_strtoll(sizes[i], NULL, 10);
      g_test_message("%s", name);
      g_assert_cmpint(test_figure(row, "cut_sizes"), ==, is_cut);
      g_assert_cmpint(test_figure(row, "bytes"), <=, size);
      g_assert_cmpint(test_figure(row, "bytes"), >=, is_cut ? 1 : size);
    }
    g_assert_cmpint(summary_figure("unpaired_sends"), ==, 0);
    g_autoptr(GBytes) workspace = test_read(test_scratch(OUT));
    g_assert_null(memmem(g_bytes_get_data(workspace, NULL), g_bytes_get_size(workspace), "secret", 6));
  }
}

static int64_t calls_of(JsonNode *functions, const char *name) {
  return test_figure(test_row(functions, "name", name), "calls");
}

static void test_functions(gconstpointer data) {
  if (!prepare(data))
    return;
  g_auto(TestRun) run = record("--calls recorded:fib/1,nosuch --calls app:nope", "fib 15");
  assert_contains(run.err, "never had a function that matches “nosuch”");
  assert_contains(run.err, "“app:nope”");
  g_assert_null(strstr(run.err, "fib"));
  g_autoptr(JsonNode) fib = REPORT("functions", OUT);
  g_assert_cmpint(calls_of(fib, "recorded:fib/1"), ==, 1973);

  g_autoptr(JsonNode) late = record_and_report("--calls late", "reload", "functions");
  g_assert_cmpint(calls_of(late, "late:outer/1"), ==, 3);
  g_assert_cmpint(calls_of(late, "late:inner/1"), ==, 18);
  g_assert_cmpuint(count_rows(late, "name", "bystander") + count_rows(late, "name", "compile"), ==, 0);
  g_auto(TestRun) folded = BEAMLINE("convert", "folded", OUT, "-o", "-");
  assert_contains(folded.out, "late:outer/1;late:inner/1");

  g_autoptr(JsonNode) some =
      record_and_report("--calls recorded:fib --one-in 10", "workers 100", "functions");
  g_assert_cmpint(calls_of(some, "recorded:fib/1"), ==, 10 * INT64_C(177));
  g_autoptr(JsonNode) app =
      record_and_report("--calls app:stdlib --process counter", "calls 3 7", "functions");
  g_assert_cmpint(calls_of(app, "gen:reply/2"), ==, 21);
}

static int64_t sink_figure(const char *options, const char *workload, const char *key) {
  g_autoptr(JsonNode) processes = record_and_report(options, workload, "processes");
  return test_figure(test_row(processes, "name", "sink"), key);
}

static void test_selection(gconstpointer data) {
  if (!prepare(data))
    return;
  g_autoptr(JsonNode) family = record_and_report("--process parent", "family", "processes");
  g_assert_cmpuint(test_count(family), ==, 4);
  g_assert_cmpint(test_sum(family, "sent"), ==, 3);
  g_assert_cmpuint(count_rows(family, "entry", "recorded:-run/2-fun-"), >=, 3);
  g_autoptr(JsonNode) newcomers = record_and_report("--new", "family", "processes");
  g_assert_cmpuint(count_rows(newcomers, "name", "stranger") + count_rows(newcomers, "name", "parent"), ==,
                   2);
  g_assert_cmpuint(count_rows(newcomers, "name", "kernel_sup"), ==, 0);
  g_autoptr(JsonNode) alone = record_and_report("--filter process=parent", "family", "processes");
  g_assert_cmpint(test_sum(alone, "received"), ==, 3);
  g_autoptr(JsonNode) others =
      record_and_report("--filter process!=stranger,code_server", "family", "processes");
  g_assert_cmpuint(count_rows(others, "name", "code_server"), ==, 0);
  g_auto(TestRun) nobody = record("--process nobody", "family");
  assert_contains(nobody.err, "never had a process “nobody”");

  g_assert_cmpint(sink_figure("--around recorded:phase/1", "phases", "received"), ==, 14);
  g_assert_cmpint(sink_figure("", "phases", "received"), ==, 314);
  g_auto(TestRun) never = record("--around recorded:spin/1", "phases");
  assert_contains(never.err, "never called recorded:spin/1");
  g_assert_cmpint(sink_figure("--filter label=tick,add", "mixed_messages", "received"), ==, 20);
  g_assert_cmpint(sink_figure("--filter label!=cast", "mixed_messages", "received"), ==, 21);
  g_assert_cmpint(sink_figure("--filter size>1kB", "mixed_messages", "received"), ==, 10);
  g_assert_cmpint(sink_figure("--filter kind!=receive", "mixed_messages", "received"), ==, BL_UNKNOWN);
}

static void test_limits(gconstpointer data) {
  if (!prepare(data))
    return;
  static const char *const cases[][2] = {{"--process counter --max-size 200kB", "until it had sent 200"},
                                         {"--process counter --max-rate 5000", "over 5,000 events"}};
  for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
    g_auto(TestRun) run = record(cases[i][0], "calls 20 10000");
    assert_contains(run.err, cases[i][1]);
    g_autoptr(JsonNode) processes = REPORT("processes", OUT);
    JsonObject *counter = test_row(processes, "name", "counter");
    g_assert_cmpint(test_figure(counter, "received"), <, 200000);
    /* All stop at one moment, so what there is still adds up. */
    g_assert_cmpint(ABS(test_figure(counter, "received") - test_figure(counter, "sent")), <=, 21);
  }
  g_auto(TestRun) brief = record("--duration 100ms", "pressure 1500");
  g_assert_cmpint(summary_figure("duration_ns"), <, 1400000000);
  g_autoptr(JsonNode) late = record_and_report("--delay 500ms", "pressure 1500", "processes");
  g_assert_cmpint(test_figure(test_row(late, "name", "stuck"), "start_ns"), ==, BL_UNKNOWN);
}

static double counter_figure(JsonNode *counters, const char *name, const char *key) {
  for (guint i = 0; i < test_count(counters); i++) {
    JsonObject *row = json_array_get_object_element(json_node_get_array(counters), i);
    if (g_str_has_prefix(test_text(row, "name"), name))
      return json_object_get_double_member(row, key);
  }
  g_error("there is no series %s", name);
}

static void test_cheap_modes(gconstpointer data) {
  if (!prepare(data))
    return;
  static const char script[] = "echo depth; echo 3; sleep 0.3; echo 9; exec sleep 100";
  test_write("depth.sh", script, strlen(script));
  g_autoptr(JsonNode) counters = record_and_report(
      "--mode sample --interval 50ms --mailbox init --log sh<depth.sh", "pressure 1500", "counters");
  g_assert_cmpfloat(counter_figure(counters, "Mailbox of stuck <", "max"), ==, 500);
  g_assert_cmpfloat(counter_figure(counters, "Mailbox of init <", "min"), ==, 0);
  g_assert_cmpfloat(counter_figure(counters, "Table hoard", "max"), >, 5000 * 1600);
  g_assert_cmpfloat(counter_figure(counters, "Schedulers online", "mean"), ==, 4);
  g_assert_cmpfloat(counter_figure(counters, "Schedulers busy", "max"), >, 0.5);
  g_assert_cmpfloat(counter_figure(counters, "CPU time got", "max"), >, 0.1);
  g_assert_cmpfloat(counter_figure(counters, "Microstate: emulator", "max"), >, 10);
  g_assert_cmpfloat(counter_figure(counters, "Memory: ets", "max"), >, 5000 * 1600);
  g_assert_cmpfloat(counter_figure(counters, "Run queue 4", "min"), ==, 0);
  g_assert_cmpfloat(counter_figure(counters, "depth", "max"), ==, 9);
  g_auto(TestRun) folded = BEAMLINE("convert", "folded", OUT, "-o", "-");
  assert_contains(folded.out, "recorded:spin/1;recorded:fib/1");
  g_assert_cmpstr(folded.err, ==, "");

  g_autoptr(JsonNode) counted = record_and_report("--mode count --calls recorded", "workers 30", "functions");
  g_assert_cmpint(calls_of(counted, "recorded:fib/1"), ==, 30 * INT64_C(177));
  g_assert_cmpint(calls_of(counted, "recorded:worker/1"), ==, 30);
  g_assert_cmpint(test_figure(test_row(counted, "name", "recorded:fib/1"), "total_ns"), ==, BL_UNKNOWN);
  g_assert_cmpuint(count_rows(counted, "name", "recorded:"), ==, test_count(counted));
}

int main(int argc, char **argv) {
  test_init(&argc, &argv);
  static const Setup setups[] = {
      {"system", "nif"}, {"system", "bifs"}, {"27", "nif"}, {"29", "nif"}, {"29", "bifs"}};
  static const struct {
    const char *name;
    GTestDataFunc run;
  } tests[] = {{"events", test_events},       {"terms", test_terms},   {"functions", test_functions},
               {"selection", test_selection}, {"limits", test_limits}, {"cheap-modes", test_cheap_modes}};
  for (const Setup *one = setups; one < setups + G_N_ELEMENTS(setups); one++) {
    for (size_t i = 0; i < G_N_ELEMENTS(tests); i++) {
      g_autofree char *path =
          g_strdup_printf("/record-events/%s/%s/%s", one->release, one->backend, tests[i].name);
      if (tests[i].run != test_cheap_modes || g_str_equal(one->backend, "nif"))
        g_test_add_data_func(path, one, tests[i].run);
    }
  }
  return g_test_run();
}
