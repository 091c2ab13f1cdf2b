#include "core/base/units.h"
#include "core/base/times.h"
#include "tests/support/support.h"

static void test_durations(void) {
  const struct {
    int64_t ns;
    const char *rounded;
    const char *exact;
  } cases[] = {
      {BL_UNKNOWN, "–", "–"},
      {0, "0", "0"},
      {999, "999 ns", "999 ns"},
      {1000, "1.00 µs", "1 µs"},
      {999600, "1.00 ms", "999.6 µs"},
      {12345678, "12.3 ms", "12.345678 ms"},
      {INT64_C(86400000000001), "86,400 s", "86400.000000001 s"},
  };
  for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
    BlText rounded = bl_format_duration(cases[i].ns);
    BlText exact = bl_format_exact(cases[i].ns);
    g_assert_cmpstr(rounded.text, ==, cases[i].rounded);
    g_assert_cmpstr(exact.text, ==, cases[i].exact);
  }
}

static void test_other_figures(void) {
  const BlText texts[] = {bl_format_count(1234567), bl_format_bytes(999),
                          bl_format_bytes(999999),  bl_format_share(1, 10000),
                          bl_format_share(0, 5),    bl_format_share(1, 40),
                          bl_format_share(1, 0),    bl_format_tick(1500000, 500000, 2000000)};
  const char *const expected[] = {"1,234,567", "999 B", "1.0 MB", "<0.1%", "0%", "2.5%", "–", "1.5 ms"};
  for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
    g_assert_cmpstr(texts[i].text, ==, expected[i]);
}

static void test_times_as_typed(void) {
  const struct {
    const char *text;
    int64_t ns;
  } cases[] = {{"1.5s", 1500000000}, {" 250 MS ", 250000000}, {"40us", 40000}, {"40µs", 40000},
               {"40μs", 40000},      {".5ms", 500000},        {"7ns", 7},      {"0", 0},
               {"0.1s", 100000000}};
  for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
    int64_t ns = -1;
    g_assert_true(bl_parse_time(cases[i].text, &ns, NULL));
    g_assert_cmpint(ns, ==, cases[i].ns);
  }
}

static void test_unclear_times_are_refused(void) {
  const char *const texts[] = {
      "", "5", "s", "-1s", "1,500s", "1.2.3s", "1 fortnight", "99999999999999999999s", "\xff"};
  for (size_t i = 0; i < G_N_ELEMENTS(texts); i++) {
    g_autoptr(GError) error = NULL;
    int64_t ns = 0;
    g_assert_false(bl_parse_time(texts[i], &ns, &error));
    g_assert_true(g_utf8_validate(error->message, -1, NULL));
  }
}

static void test_exact_times_read_back(void) {
  g_autoptr(GRand) random = g_rand_new_with_seed(1);
  for (int i = 0; i < 300; i++) {
    int64_t ns = (int64_t)(((uint64_t)g_rand_int(random) << 29 | g_rand_int(random)) >>
                           g_rand_int_range(random, 0, 60));
    int64_t read_ns = -1;
    BlText text = bl_format_exact(ns);
    g_assert_true(bl_parse_time(text.text, &read_ns, NULL));
    g_assert_cmpint(read_ns, ==, ns);
  }
}

static void test_mean_has_no_exponent(void) {
  BlText text = bl_format_mean(0.0000449);
  g_assert_cmpstr(text.text, ==, "<0.001");
  text = bl_format_mean(999.7);
  g_assert_cmpstr(text.text, ==, "1,000");
}

int main(int argc, char **argv) {
  test_init(&argc, &argv);
  g_test_add_func("/units/durations", test_durations);
  g_test_add_func("/units/other-figures", test_other_figures);
  g_test_add_func("/units/times-as-typed", test_times_as_typed);
  g_test_add_func("/units/unclear-times-are-refused", test_unclear_times_are_refused);
  g_test_add_func("/units/exact-times-read-back", test_exact_times_read_back);
  g_test_add_func("/units/mean-has-no-exponent", test_mean_has_no_exponent);
  return g_test_run();
}
