/* Files, paths, names and times as users really have them are read rightly, or refused by name. */
#include "tests/support/recording.h"

#include <signal.h>

#define TRACE test_fixture("signals_otp25.trc")

static void test_parent_of_a_linked_folder(void) {
  assert_ends(RUN("sh", "-c", "mkdir -p real/inner && ln -s real/inner link"), 0, "");
  assert_ends(BEAMLINE("import", TRACE, "-o", "real/x.beamline"), 0, "");
  assert_ends(BEAMLINE("import", test_fixture("backlog_otp25.trc"), "-o", "x.beamline"), 0, "");
  g_auto(TestRun) read =
      RUN("sh", "-c", "cd link && exec \"$0\" report summary ../x.beamline", test_beamline());
  assert_contains(read.out, "signals_otp25");
  assert_ends(RUN("sh", "-c", "cd link && exec \"$0\" record -o ../y.beamline -- erl -noshell -s erlang halt",
                  test_beamline()),
              0, "saved");
  g_assert_true(g_file_test(test_scratch("real/y.beamline"), G_FILE_TEST_EXISTS));
}

static void test_changed_byte_in_gzip(void) {
  /* Bytes that do not compress are stored as they are, so the figure can be found and changed. */
  g_autoptr(GConverter) packer = G_CONVERTER(g_zlib_compressor_new(G_ZLIB_COMPRESSOR_FORMAT_GZIP, 0));
  const char *log = "time,depth\n0,1002\n1,1003\n";
  char packed[256];
  gsize read = 0;
  gsize size = 0;
  g_converter_convert(packer, log, strlen(log), packed, sizeof packed, G_CONVERTER_INPUT_AT_END, &read, &size,
                      NULL);
  assert_ends(BEAMLINE("report", "counters", test_write("whole.csv.gz", packed, size)), 0, "");
  *(char *)memmem(packed, size, "1002", 4) = '9';
  assert_ends(BEAMLINE("report", "counters", test_write("changed.csv.gz", packed, size)), 1,
              "changed.csv.gz");
}

static void test_logs_as_spreadsheets_save_them(void) {
  g_autofree char *list = test_list(test_fixture("logs"));
  g_auto(GStrv) names = g_strsplit(list, " ", -1);
  g_assert_cmpuint(g_strv_length(names), ==, 6);
  for (char **name = names; *name; name++) {
    g_autofree char *path = g_build_filename(test_fixture("logs"), *name, NULL);
    g_test_message("%s", *name);
    assert_ends(BEAMLINE("import", path, "-f", "-o", OUT), 0, "");
    g_assert_cmpfloat(query_number("SELECT count(*) FROM series"), ==, 3);
    g_assert_cmpfloat(query_number("SELECT duration_ns FROM logs"), ==, 4e9);
    g_assert_cmpfloat(query_number("SELECT min(value) FROM readings WHERE name = 'requests'"), ==, 980);
    g_assert_cmpfloat(query_number("SELECT max(value) FROM readings WHERE name = 'requests'"), ==, 1500);
    g_assert_cmpfloat(query_number("SELECT min(value) FROM readings WHERE name LIKE 'latency%'"), ==, 10.25);
    g_assert_cmpfloat(query_number("SELECT max(value) FROM readings WHERE name LIKE 'latency%'"), ==, 40.75);
  }
}

static void test_threads_with_a_number_in_their_name(void) {
  for (const char *const *name =
           (const char *[]){"profiles/perf-worker-1.txt", "profiles/perf-worker-1-no-stacks.txt", NULL};
       *name; name++) {
    assert_ends(BEAMLINE("import", test_fixture(*name), "-f", "-o", OUT), 0, "");
    g_assert_cmpfloat(query_number("SELECT count(*) FROM profiles"), ==, 1);
    g_assert_cmpfloat(query_number("SELECT samples FROM profiles"), ==, 12);
    g_autoptr(JsonNode) threads = REPORT("processes", OUT);
    g_assert_cmpuint(test_count(threads), ==, 3);
    g_assert_cmpstr(test_text(test_row(threads, "name", "worker 1"), "pid"), ==, "29404");
    g_assert_cmpstr(test_text(test_row(threads, "name", "worker 2"), "pid"), ==, "29405");
  }
}

static void test_names_and_times(void) {
  const char *erl = test_prepare_vm("system");
  const char *script = "{ok, P} = gen_server:start({local, 'Elixir.Shop.Cache'}, recorded, 0, []), "
                       "[gen_server:call(P, {add, 1}) || _ <- lists:seq(1, 200)], halt().";
  assert_ends(RECORD("--duration", "1min", "--delay", "500us", "--", erl, "-noshell", "-pa", ".", "-eval",
                     "timer:sleep(500)", "-eval", script),
              0, "saved");
  for (const char *const *gate =
           (const char *[]){"latency-p99:Shop.Cache:10%", "latency-p99:Elixir.Shop.Cache:10%", NULL};
       *gate; gate++)
    assert_ends(BEAMLINE("diff", OUT, OUT, "--fail-on", *gate), 0, "");
  assert_ends(BEAMLINE("report", "summary", OUT, "--from", "500us", "--to", "1min"), 0, "");
}

static void test_arity_of_a_remote_spawn(void) {
  const char *erl = test_prepare_vm("system");
  g_autoptr(TestNode) a = test_node_start(erl, "-name " A);
  g_autoptr(TestNode) b = test_node_start(erl, "-name " B);
  for (const char *const *backend = (const char *[]){"nif", "bifs", NULL}; *backend; backend++) {
    g_autoptr(GSubprocess) recording = START("--node", A, "--backend", *backend);
    await_tracing(a);
    test_node_ask(b, "spawn('" A "', lists, seq, [1, 3]), erpc:call('" A "', lists, seq, [1, 9, 2])");
    g_subprocess_send_signal(recording, SIGINT);
    g_free(await_success(recording));
    g_assert_cmpfloat(query_number("SELECT count(DISTINCT entry) FROM processes WHERE entry IN "
                                   "('lists:seq/2', 'erpc:execute_call/4')"),
                      ==, 2);
    await_clean(a);
  }
}

int main(int argc, char **argv) {
  test_init(&argc, &argv);
  g_test_add_func("/inputs/parent-of-a-linked-folder", test_parent_of_a_linked_folder);
  g_test_add_func("/inputs/changed-byte-in-gzip", test_changed_byte_in_gzip);
  g_test_add_func("/inputs/logs-from-spreadsheets", test_logs_as_spreadsheets_save_them);
  g_test_add_func("/inputs/threads-with-numbers", test_threads_with_a_number_in_their_name);
  g_test_add_func("/inputs/names-and-times", test_names_and_times);
  g_test_add_func("/inputs/remote-spawn", test_arity_of_a_remote_spawn);
  return g_test_run();
}
