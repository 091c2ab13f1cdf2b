/* What the commands write, and how they fail. */
#include "tests/support/program.h"

#include <cairo.h>
#include <glib/gstdio.h>

static void assert_fails(TestRun run, int status, const char *cause) {
  g_auto(TestRun) owned = run;
  assert_contains(owned.err, cause);
  g_assert_cmpint(owned.status, ==, status);
  g_assert_cmpstr(owned.out, ==, "");
  g_assert_cmpstr(strchr(owned.err, '\n'), ==, "\n");
}

static void assert_succeeds(TestRun run) {
  g_auto(TestRun) owned = run;
  g_assert_cmpstr(owned.err, ==, "");
  g_assert_cmpint(owned.status, ==, 0);
}

static int64_t records_in(const char *input) {
  g_autoptr(JsonNode) summary = REPORT("summary", input);
  return test_figure(json_node_get_object(summary), "records");
}

static void test_workspace_outlives_its_trace(void) {
  g_autoptr(GBytes) trace = test_read(test_fixture("signals_otp25.trc"));
  const char *copy = test_write("größe.trc", g_bytes_get_data(trace, NULL), g_bytes_get_size(trace));
  assert_succeeds(BEAMLINE("import", "größe.trc", "-o", "run.beamline"));
  assert_fails(BEAMLINE("import", "größe.trc", "-o", "größe.trc", "--force"), 1, "one of the inputs");
  assert_succeeds(RUN("sh", "-c", "mkdir packed && xz -c größe.trc >packed/a.xz"));
  assert_fails(BEAMLINE("import", "packed", "-o", "packed/a.xz", "--force"), 1, "one of the inputs");
  g_assert_cmpint(g_unlink(copy), ==, 0);
  g_assert_cmpint(records_in("run.beamline"), ==, 56);
  assert_fails(BEAMLINE("import", test_fixture("late_dist_otp25.trc"), "-o", "run.beamline"), 1, "--force");
  assert_fails(BEAMLINE("import", test_write("empty", NULL, 0), "-o", "run.beamline", "--force"), 1, "empty");
  g_assert_cmpint(records_in("run.beamline"), ==, 56);
  assert_succeeds(BEAMLINE("import", test_fixture("late_dist_otp25.trc"), "-o", "run.beamline", "--force"));
  g_assert_cmpint(records_in("run.beamline"), ==, 3);
}

static void test_pipes(void) {
  g_autoptr(GBytes) trace = test_read(test_fixture("bottleneck_otp25.trc.xz"));
  g_auto(TestRun) run = test_run((const char *[]){test_beamline(), "import", "-", "-o", "-", NULL}, trace);
  g_assert_cmpint(run.status, ==, 0);
  g_assert_cmpint(records_in(test_write("piped.beamline", run.out, run.out_size)), ==, 3314);
  g_auto(TestRun) text = test_run((const char *[]){test_beamline(), "report", "summary", "-", NULL}, trace);
  assert_contains(text.out, "3,314");
  g_assert_true(g_file_test(test_home(".cache/beamline"), G_FILE_TEST_IS_DIR));
  g_autofree char *left = test_list(test_home(".cache/beamline"));
  g_assert_cmpstr(left, ==, "");
}

static void test_unusable_inputs_leave_no_output(void) {
  static const uint8_t zeros[5000] = {0};
  test_write("in/empty.trc", NULL, 0);
  test_write("in/notes.txt", "Dear diary,\n", 12);
  test_write("in/zeros", zeros, sizeof zeros);
  test_write("in/bad.gz", "\x1f\x8b\x08\0\0\0\0\0\0\x03rubbish", 17);
  const char *const cases[][2] = {
      {"in/empty.trc", "in/empty.trc is empty."},
      {"in/notes.txt", "in/notes.txt is not an Erlang trace"},
      {"in/zeros", "in/zeros"},
      {"in/bad.gz", "in/bad.gz cannot be read"},
      {"in/gone", "in/gone cannot be read: No such file"},
      {"in", "in holds no Erlang trace file"},
  };
  for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
    assert_fails(BEAMLINE("import", cases[i][0], "-o", "out.beamline"), 1, cases[i][1]);
    assert_fails(BEAMLINE("export", "timeline", cases[i][0], "-o", "out.png"), 1, cases[i][1]);
  }
  g_autofree char *left = test_list(test_scratch(""));
  g_assert_cmpstr(left, ==, "in");
}

static void test_wrong_usage(void) {
  const char *input = test_fixture("signals_otp25.trc");
  assert_fails(BEAMLINE("improt", input), 2, "improt");
  assert_fails(BEAMLINE("--frobnicate"), 2, "--frobnicate");
  assert_fails(BEAMLINE("import", input), 2, "-o");
  assert_fails(BEAMLINE("report", "summary"), 2, "input");
  assert_fails(BEAMLINE("report", "nonsense", input), 2, "nonsense");
  assert_fails(BEAMLINE("report", "summary", input, "--json", "--csv"), 2, "--csv");
  assert_fails(BEAMLINE("report", "summary", input, "--from", "5"), 2, "unit");
  assert_fails(BEAMLINE("report", "summary", input, "--from", "2s", "--to", "1s"), 2, "later");
  assert_fails(BEAMLINE("report", "summary", input, "--format", "pcap"), 2, "pcap");
  assert_fails(BEAMLINE("export", "timeline", input, "-o", "a.gif"), 2, ".png");
  assert_fails(BEAMLINE("export", "timeline", input, "-o", "a.png", "--width", "5"), 2, "--width");
  assert_fails(BEAMLINE("report", "waits", input, "--process", "nobody"), 1, "nobody");
  assert_fails(BEAMLINE("export", "timeline", input, "-o", "a.png", "--from", "9s"), 1, "26.007 ms");
  assert_fails(BEAMLINE("export", "timeline", input, "-o", "no/such/a.png"), 1, "no/such/a.png");
  assert_fails(BEAMLINE(input), 1, "display");
}

static void test_help_has_examples(void) {
  const char *const commands[] = {"--help", "import", "report", "export"};
  for (size_t i = 0; i < G_N_ELEMENTS(commands); i++) {
    g_auto(TestRun) run = BEAMLINE(commands[i], "--help");
    g_assert_cmpint(run.status, ==, 0);
    assert_contains(run.out, "Examples:");
  }
}

static void test_no_clock_gives_counts_and_a_reason(void) {
  const char *input = test_fixture("cpu_timestamp_otp25.trc.xz");
  g_autoptr(JsonNode) processes = REPORT("processes", input);
  g_assert_cmpint(test_figure(test_row(processes, "pid", "<0.86.0>"), "running_ns"), ==, BL_UNKNOWN);
  g_assert_cmpint(test_sum(processes, "migrations"), >, 0);
  g_auto(TestRun) run = BEAMLINE("export", "timeline", input, "-o", "a.png");
  g_assert_cmpint(run.status, ==, 1);
  assert_contains(run.err, "has no timeline: its timestamps are CPU time");
}

static void test_pictures(void) {
  const char *const views[] = {"timeline", "compare"};
  const char *const files[][2] = {{"a.SVG", "<?xml"}, {"a.pdf", "%PDF"}, {"a.png", "\x89PNG"}};
  for (size_t i = 0; i < G_N_ELEMENTS(views) * G_N_ELEMENTS(files); i++) {
    const char *const *file = files[i / 2];
    assert_succeeds(BEAMLINE("export", views[i % 2], test_fixture("bottleneck_otp29.trc.xz"), "-o", file[0],
                             "--width", "900", "--height", "500", "--theme", "dark", "--from", "1ms"));
    g_autoptr(GBytes) bytes = test_read(test_scratch(file[0]));
    g_assert_cmpmem(g_bytes_get_data(bytes, NULL), strlen(file[1]), file[1], strlen(file[1]));
  }
  cairo_surface_t *picture = cairo_image_surface_create_from_png(test_scratch("a.png"));
  g_assert_cmpint(cairo_image_surface_get_width(picture), ==, 900);
  g_assert_cmpint(cairo_image_surface_get_height(picture), ==, 500);
  g_assert_cmphex(*(const uint32_t *)(void *)cairo_image_surface_get_data(picture) & 0xffffff, ==, 0x1e1e1e);
  cairo_surface_destroy(picture);
}

/* `script` gives the command a terminal, and the slow pipe gives the bar time to show. */
static void test_progress_bar_in_a_terminal(void) {
  g_autofree char *command = g_strdup_printf("(cat '%s'; sleep 1) | '%s' import - -o a.beamline",
                                             test_fixture("signals_otp25.trc"), test_beamline());
  g_auto(TestRun) run = RUN("script", "--quiet", "--return", "--command", command, "/dev/null");
  g_assert_cmpint(run.status, ==, 0);
  assert_contains(run.out, "Reading");
}

static void test_interrupt_leaves_nothing(void) {
  g_autoptr(GSubprocessLauncher) launcher = test_launcher(G_SUBPROCESS_FLAGS_STDIN_PIPE);
  g_autoptr(GSubprocess) import =
      g_subprocess_launcher_spawn(launcher, NULL, test_beamline(), "import", "-", "-o", "a.beamline", NULL);
  for (bool has_begun = false; !has_begun; g_usleep(1000)) {
    g_autofree char *files = test_list(test_scratch(""));
    has_begun = *files;
  }
  g_subprocess_send_signal(import, SIGINT);
  g_assert_true(g_subprocess_wait(import, NULL, NULL));
  g_assert_cmpint(g_subprocess_get_term_sig(import), ==, SIGINT);
  g_autofree char *left = test_list(test_scratch(""));
  g_assert_cmpstr(left, ==, "");
}

int main(int argc, char **argv) {
  test_init(&argc, &argv);
  g_test_add_func("/commands/workspace-outlives-its-trace", test_workspace_outlives_its_trace);
  g_test_add_func("/commands/pipes", test_pipes);
  g_test_add_func("/commands/unusable-inputs-leave-no-output", test_unusable_inputs_leave_no_output);
  g_test_add_func("/commands/wrong-usage", test_wrong_usage);
  g_test_add_func("/commands/help-has-examples", test_help_has_examples);
  g_test_add_func("/commands/no-clock-gives-counts-and-a-reason", test_no_clock_gives_counts_and_a_reason);
  g_test_add_func("/commands/pictures", test_pictures);
  g_test_add_func("/commands/progress-bar-in-a-terminal", test_progress_bar_in_a_terminal);
  g_test_add_func("/commands/interrupt-leaves-nothing", test_interrupt_leaves_nothing);
  return g_test_run();
}
