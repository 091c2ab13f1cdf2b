/* The installed tree, after it has been moved. */
#include "tests/support/vm.h"

#define PROGRAM "moved/bin/beamline"

static void install(void) {
  static const char script[] =
      "meson install -C \"$(dirname \"$0\")/..\" --no-rebuild --quiet --destdir \"$PWD/tree\" && "
      "mv \"$(dirname \"$(dirname \"$(find tree -path '*/bin/beamline')\")\")\" moved";
  assert_ends(RUN("sh", "-c", script, test_beamline()), 0, "");
}

static void test_it_works_alone(void) {
  install();
  g_auto(TestRun) findings =
      RUN(PROGRAM, "report", "findings", "moved/share/beamline/samples/slow-route.beamline");
  assert_contains(findings.out, "price_cache");
  assert_ends(RUN("env", "-u", "BEAMLINE_LAYOUT_PROGRAM", PROGRAM, "export", "tree",
                  "moved/share/beamline/samples/slow-route.beamline", "-o", "tree.svg"),
              0, "");
  if (!test_prepare_vm("system"))
    return;
  assert_ends(RUN(PROGRAM, "record", "-o", "a.beamline", "--", "erl", "-noshell", "-pa", ".", "-run",
                  "recorded", "main", "calls", "2", "5"),
              0, "saved");
  g_autoptr(JsonNode) nodes = REPORT("nodes", "a.beamline");
  g_assert_cmpstr(test_text(test_nth(nodes, 0), "recorder"), ==, "nif");
}

static void test_the_desktop_knows_it(void) {
  install();
  g_auto(TestRun) desktop =
      RUN("desktop-file-validate", "moved/share/applications/org.beamline.Beamline.desktop");
  g_assert_cmpstr(desktop.out, ==, "");
  g_assert_cmpint(desktop.status, ==, 0);
  assert_ends(
      RUN("appstreamcli", "validate", "--no-net", "moved/share/metainfo/org.beamline.Beamline.metainfo.xml"),
      0, "");
  assert_ends(RUN("grep", "-qF", BL_VERSION, "moved/share/metainfo/org.beamline.Beamline.metainfo.xml"), 0,
              "");
  assert_ends(RUN("test", "-s", "moved/share/icons/hicolor/scalable/apps/org.beamline.Beamline.svg"), 0, "");
  assert_ends(RUN("update-mime-database", "moved/share/mime"), 0, "");
  g_setenv("XDG_DATA_DIRS", test_scratch("moved/share"), TRUE);
  const char *const files[][2] = {{"workspaces/format-3.beamline", "application/x-beamline-workspace"},
                                  {"backlog_otp25.trc", "application/x-erlang-trace"}};
  for (size_t i = 0; i < G_N_ELEMENTS(files); i++) {
    g_autoptr(GBytes) bytes = test_read(test_fixture(files[i][0]));
    g_autofree char *type =
        g_content_type_guess(NULL, g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes), NULL);
    g_assert_cmpstr(type, ==, files[i][1]);
  }
}

static char *complete(const char *line) {
  static const char script[] = ". moved/share/bash-completion/completions/beamline; read -ra COMP_WORDS "
                               "<<<\"$1.\"; COMP_CWORD=$((${#COMP_WORDS[@]} - 1)); "
                               "_beamline \"$0\" \"${COMP_WORDS[-1]%.}\"; echo -n \"${COMPREPLY[*]}\"";
  g_auto(TestRun) run = RUN("bash", "-c", script, PROGRAM, line);
  return g_steal_pointer(&run.out);
}

static void test_completion_and_the_man_page_know_every_command(void) {
  static const char *const cases[][2] = {
      {"beamline re", "record report"},  {"beamline report fi", "findings"},
      {"beamline export fl", "flame"},   {"beamline convert s", "speedscope"},
      {"beamline probes b", "bpftrace"}, {"beamline live --tr", "--trigger"}};
  install();
  for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
    g_autofree char *words = complete(cases[i][0]);
    g_assert_cmpstr(words, ==, cases[i][1]);
  }
  g_auto(TestRun) page = RUN("cat", "moved/share/man/man1/beamline.1");
  g_autofree char *all = complete("beamline ");
  g_auto(GStrv) words = g_strsplit(all, " ", -1);
  g_assert_cmpuint(g_strv_length(words), >=, 10);
  for (char **word = words; *word; word++) {
    g_autofree char *entry = g_strdup_printf(".BI \"%s ", *word);
    if (!g_file_test(test_scratch(*word), G_FILE_TEST_EXISTS))
      assert_contains(page.out, entry);
  }
}

int main(int argc, char **argv) {
  test_init(&argc, &argv);
  g_test_add_func("/install/alone", test_it_works_alone);
  g_test_add_func("/install/desktop", test_the_desktop_knows_it);
  g_test_add_func("/install/completion", test_completion_and_the_man_page_know_every_command);
  return g_test_run();
}
