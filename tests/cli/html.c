#include "tests/support/program.h"

static char *write_report(const char *input) {
  char *page = NULL;
  assert_ends(BEAMLINE("export", "report", input, "-o", "out.html"), 0, "");
  g_assert_true(g_file_get_contents(test_scratch("out.html"), &page, NULL, NULL));
  g_assert_true(g_utf8_validate(page, -1, NULL));
  g_assert_false(g_regex_match_simple("(src|href)=\"(?!data:)|url\\(|<script", page, 0, 0));
  return page;
}

static void test_has_findings_and_pictures(void) {
  assert_ends(RUN("cp", test_fixture("bottleneck_otp29.trc.xz"), "<img src=x>.xz"), 0, "");
  assert_ends(BEAMLINE("bookmark", "<img src=x>.xz", "--from", "1ms", "--note", "<script>alert(1)</script>"),
              0, "");
  g_autofree char *page = write_report("<img src=x>.xz");
  assert_contains(page, "<title>&lt;img src=x&gt;.xz");
  assert_contains(page, "<p class=\"verdict\">counter &lt;0.89.0&gt; is a serial bottleneck");
  assert_contains(page, "&lt;script&gt;alert(1)");
  assert_contains(page, "<h2>Critical path</h2>");
  assert_contains(page, "<img alt=\"Timeline\" src=\"data:image/png;base64,iVBOR");
  assert_contains(page, "<img alt=\"Messages\"");
  assert_ends(BEAMLINE("export", "report", "<img src=x>.xz", "-o", "out.png"), 2, ".html");
}

static void test_suits_each_kind_of_recording(void) {
  static const char stacks[] = "main;<b>&amp 3\n";
  const struct {
    const char *input;
    const char *part;
  } cases[] = {
      {test_write("odd.folded", stacks, strlen(stacks)), "<td>&lt;b&gt;&amp;amp</td>"},
      {test_fixture("fprof_otp25.trace.xz"), "<img alt=\"Flame graph\""},
      {test_fixture("ttb_otp25"), "<img alt=\"Nodes\""},
      {test_fixture("no_timestamps_otp25.trc.xz"), "Findings need a time axis"},
      {test_write("load.csv", "time,load\n0,1\n1,2\n", 18), "<img alt=\"Counters\""},
  };
  for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
    g_autofree char *page = write_report(cases[i].input);
    assert_contains(page, cases[i].part);
  }
}

int main(int argc, char **argv) {
  test_init(&argc, &argv);
  g_test_add_func("/html/findings", test_has_findings_and_pictures);
  g_test_add_func("/html/kinds", test_suits_each_kind_of_recording);
  return g_test_run();
}
