/* Kills, full disks, limits and files that change. What was there stays whole, and nothing large is left. */
#include "tests/support/vm.h"

#include <glib/gstdio.h>
#include <unistd.h>

#define TRACE test_fixture("bottleneck_otp25.trc.xz")
#define OLD "an earlier file"

/* Each writes `out/FILE`. $0 is the program, $1 a trace and $2 a workspace. */
static const char *const writers[][2] = {
    {"a.beamline", "import \"$1\" --force"},
    {"a.beamline", "import \"$2\" --force"},
    {"a.beamline",
     "record --force -o out/a.beamline -- erl -noshell -pa . -run recorded main calls 10 300 --"},
    {"a.csv", "report states \"$2\""},
    {"a.svg", "export timeline \"$2\""},
    {"a.html", "export report \"$2\""},
    {"a.json", "convert chrome \"$2\""},
};

static char *dup_script(const char *const *writer, const char *before) {
  g_autofree char *output = g_strconcat("out/", writer[0], NULL);
  assert_ends(RUN("sh", "-c", "rm -rf out; mkdir out"), 0, "");
  test_write(output, OLD, strlen(OLD));
  return g_strdup_printf("%s exec \"$0\" %s -o %s", before, writer[1], output);
}

static bool is_old(const char *name) {
  g_autofree char *path = g_build_filename(test_scratch("out"), name, NULL);
  g_autoptr(GBytes) bytes = test_read(path);
  return g_bytes_get_size(bytes) == strlen(OLD) &&
         memcmp(g_bytes_get_data(bytes, NULL), OLD, strlen(OLD)) == 0;
}

static bool prepare(void) {
  assert_ends(BEAMLINE("import", TRACE, "-o", "in.beamline"), 0, "");
  return test_prepare_vm("system") != NULL;
}

/* A limit on a file's size fails a write as a full disk does. It doubles until all fits. */
static void test_a_full_disk_at_any_point(void) {
  for (size_t i = 0; i < G_N_ELEMENTS(writers) && (i > 0 || prepare()); i++) {
    int failures = 0;
    for (int blocks = 8, status = 1; status != 0; blocks *= 2) {
      /* The limit would also fall on a recorded VM's own memory file. */
      g_autofree char *limit = g_strdup_printf("trap '' XFSZ; ulimit -S -f %d;", blocks);
      g_autofree char *script = dup_script(writers[i], limit);
      g_autoptr(GString) fitted = g_string_new(script);
      g_string_replace(fitted, "-- erl", "-- prlimit --fsize=unlimited erl", 1);
      g_auto(TestRun) run = RUN("sh", "-c", fitted->str, test_beamline(), TRACE, "in.beamline");
      g_autofree char *left = test_list(test_scratch("out"));
      status = run.status;
      g_assert_null(strstr(left, BL_STAGED_SUFFIX));
      g_assert_cmpint(is_old(writers[i][0]), ==, status != 0);
      if (status == 0)
        break;
      g_assert_cmpint(status, ==, 1);
      assert_contains(run.err, "cannot be written");
      g_assert_cmpint(++failures, <, 20);
    }
    g_assert_cmpint(failures, >, 0);
  }
}

/* Left to itself that limit kills, in the middle of a write. */
static void test_a_kill_at_any_point(void) {
  int swept = 0;
  for (size_t i = 0; i < G_N_ELEMENTS(writers) && (i > 0 || prepare()); i++) {
    for (int blocks = 8, status = 1; status != 0 && !strstr(writers[i][1], "record"); blocks *= 2) {
      g_autofree char *limit = g_strdup_printf("ulimit -c 0; ulimit -f %d;", blocks);
      g_autofree char *script = dup_script(writers[i], limit);
      g_auto(TestRun) run = RUN("sh", "-c", script, test_beamline(), TRACE, "in.beamline");
      status = run.status;
      g_assert_cmpint(status, ==, is_old(writers[i][0]) ? -SIGXFSZ : 0);
      g_autofree char *before = test_list(test_scratch("out"));
      swept += strstr(before, BL_STAGED_SUFFIX) != NULL;
      assert_ends(BEAMLINE("--version"), 0, "");
      g_autofree char *after = test_list(test_scratch("out"));
      g_assert_cmpstr(after, ==, writers[i][0]);
    }
    g_assert_cmpint(swept, >, 0);
  }
}

static void await_staged_file(void) {
  for (bool has_begun = false; !has_begun; g_usleep(1000)) {
    g_autofree char *files = test_list(test_scratch(""));
    has_begun = strstr(files, BL_STAGED_SUFFIX) != NULL;
  }
}

static void test_another_start_leaves_work_under_way_alone(void) {
  g_autoptr(GSubprocessLauncher) launcher = test_launcher(G_SUBPROCESS_FLAGS_STDIN_PIPE);
  g_autoptr(GSubprocess) import =
      test_spawn(launcher, (const char *[]){test_beamline(), "import", "-", "-o", "a.beamline", NULL});
  await_staged_file();
  assert_ends(BEAMLINE("--version"), 0, "");
  g_autoptr(GBytes) trace = test_read(TRACE);
  g_assert_true(g_subprocess_communicate(import, trace, NULL, NULL, NULL, NULL));
  g_assert_true(g_subprocess_get_successful(import));
}

static void test_a_killed_recording(void) {
  if (!test_prepare_vm("system"))
    return;
  test_write("a.beamline", OLD, strlen(OLD));
  g_auto(TestRun) run = BEAMLINE("record", "-f", "-o", "a.beamline", "--", "sh", "-c",
                                 "erl -noshell -pa . -run recorded main calls 10 300; kill -9 $PPID");
  g_assert_cmpint(run.status, ==, -SIGKILL);
  g_auto(TestRun) left = RUN("sh", "-c", "cat a.beamline; ls -A | grep -v 'beam$'");
  g_assert_cmpstr(left.out, ==, OLD "a.beamline\na.beamline.1.spool\n");
  g_autoptr(JsonNode) processes = REPORT("processes", "a.beamline.1.spool");
  g_assert_cmpint(test_figure(test_row(processes, "name", "counter"), "received"), >, 0);
}

static void test_instances_share_a_cache(void) {
  static const char script[] = "for i in 1 2 3 4 5 6; do (\"$0\" report processes \"$1\" >out$i && \"$0\" "
                               "bookmark \"$1\" --from ${i}ms --note note$i) & done; wait; "
                               "for i in 2 3 4 5 6; do cmp out1 out$i || exit; done; test -s out1";
  assert_ends(RUN("sh", "-c", script, test_beamline(), TRACE), 0, "");
  g_autoptr(JsonNode) bookmarks = REPORT("bookmarks", TRACE);
  g_assert_cmpuint(test_count(bookmarks), ==, 6);
}

/* The pipe holds the import up between listing the file and reading it. */
static void test_a_file_that_changes(void) {
  static const char script[] =
      "xz -dc \"$1\" >whole.trc; cp whole.trc b.trc; mkfifo a.trc; "
      "{ truncate -s 5000 b.trc; cat \"$2\"; } >a.trc & exec \"$0\" report summary a.trc b.trc";
  assert_ends(RUN("sh", "-c", script, test_beamline(), TRACE, test_fixture("signals_otp19.trc")), 0,
              "b.trc changed while it was being read");
}

static void test_a_read_only_folder(void) {
  g_mkdir(test_scratch("kept"), 0700);
  assert_ends(BEAMLINE("import", TRACE, "-o", "kept/a.beamline"), 0, "");
  g_chmod(test_scratch("kept/a.beamline"), 0444);
  g_chmod(test_scratch("kept"), 0555);
  /* Root is held to permissions only once it has given up the right to pass them. */
  const char *plainly = geteuid() == 0 ? "exec setpriv --bounding-set=-dac_override \"$@\"" : "exec \"$@\"";
  assert_ends(RUN("sh", "-c", plainly, "sh", test_beamline(), "import", TRACE, "-o", "kept/b.beamline"), 1,
              "kept/b.beamline cannot be written: Permission denied");
  assert_ends(RUN("sh", "-c", plainly, "sh", test_beamline(), "record", "-o", "kept/b.beamline", "--",
                  "touch", "ran"),
              1, "Permission denied");
  g_assert_false(g_file_test(test_scratch("ran"), G_FILE_TEST_EXISTS));
  assert_ends(RUN("sh", "-c", plainly, "sh", test_beamline(), "bookmark", "kept/a.beamline", "--from", "1ms",
                  "--note", "safe"),
              0, "");
  g_autoptr(JsonNode) bookmarks = REPORT("bookmarks", "kept/a.beamline");
  g_assert_cmpstr(test_text(test_nth(bookmarks, 0), "note"), ==, "safe");
  g_chmod(test_scratch("kept"), 0700);
}

static void test_a_damaged_workspace(void) {
  enum { BLOCK = 4096 };
  g_autoptr(GBytes) whole = test_read(test_fixture("workspaces/format-3.beamline"));
  gsize size = g_bytes_get_size(whole);
  int refusals = 0;
  for (gsize at = 0; at < size; at += size / 24 / BLOCK * BLOCK + BLOCK) {
    g_autofree uint8_t *bytes = g_memdup2(g_bytes_get_data(whole, NULL), size);
    memset(bytes + at, 0xa5, BLOCK);
    test_write("bad.beamline", bytes, at / BLOCK % 3 ? size : at + BLOCK);
    g_auto(TestRun) run = BEAMLINE("export", "report", "bad.beamline", "-o", "-");
    g_assert_true(run.status == 0 || (run.status == 1 && strstr(run.err, "bad.beamline")));
    refusals += run.status;
  }
  g_assert_cmpint(refusals, >, 0);
}

static void test_limits(void) {
  static const char bomb[] =
      "head -c 64M /dev/zero | zstd -q >part; for i in $(seq 400); do cat part; done >zeros.zst; "
      "truncate -s 25600M zeros; tar c zeros 2>/dev/null | head -c 512 | zstd -q | cat - zeros.zst "
      ">bomb.tar.zst";
  assert_ends(RUN("sh", "-c", bomb), 0, "");
  assert_ends(BEAMLINE("report", "summary", "bomb.tar.zst"), 1,
              "bomb.tar.zst is refused: it unpacks to over 1 GiB, and to over 500 times its size");
  assert_ends(
      RUN("sh", "-c",
          "{ echo 'a;b 1'; head -c 70M /dev/zero | tr '\\0' x; } | \"$0\" report summary --format folded -",
          test_beamline()),
      1, "line 2 is longer than 64 MB");
  assert_ends(
      RUN("sh", "-c",
          "{ printf 'a b\\n1 2\\n'; yes \"$(printf '%9999s')\"; } | \"$0\" report summary --format table -",
          test_beamline()),
      1, "a log can have 512 MiB at most");
}

int main(int argc, char **argv) {
  test_init(&argc, &argv);
  g_test_add_func("/faults/full-disk", test_a_full_disk_at_any_point);
  g_test_add_func("/faults/kill", test_a_kill_at_any_point);
  g_test_add_func("/faults/work-under-way", test_another_start_leaves_work_under_way_alone);
  g_test_add_func("/faults/killed-recording", test_a_killed_recording);
  g_test_add_func("/faults/shared-cache", test_instances_share_a_cache);
  g_test_add_func("/faults/changing-file", test_a_file_that_changes);
  g_test_add_func("/faults/read-only", test_a_read_only_folder);
  g_test_add_func("/faults/damaged-workspace", test_a_damaged_workspace);
  g_test_add_func("/faults/limits", test_limits);
  return g_test_run();
}
