#include "tests/support/vm.h"

const char *const test_releases[] = {"system", "18", "19", "27", "29", NULL};

/* The build keeps each release's modules, since compiling them for every test would take minutes. */
void test_compile(const char *erl, const char *module) {
  g_autofree char *source = g_strdup_printf("%s/%s.erl", test_source("tests/erlang"), module);
  g_autofree char *erlc = g_strconcat(erl, "c", NULL);
  g_autoptr(GBytes) text = test_read(source);
  g_autoptr(GBytes) launcher = test_read(erl);
  g_autofree char *beam = g_strconcat(module, ".beam", NULL);
  g_autofree char *kept = g_strdup_printf("%s.%08x-%08x-%s", test_beamline(),
                                          g_bytes_hash(launcher) ^ g_str_hash(erl), g_bytes_hash(text), beam);
  bool is_kept = g_file_test(kept, G_FILE_TEST_EXISTS);
  if (!is_kept)
    assert_recorded(RUN(erlc, source));
  g_autoptr(GBytes) code = test_read(is_kept ? kept : test_scratch(beam));
  g_assert_true(g_file_set_contents_full(is_kept ? test_scratch(beam) : kept, g_bytes_get_data(code, NULL),
                                         (gssize)g_bytes_get_size(code), G_FILE_SET_CONTENTS_CONSISTENT, 0600,
                                         NULL));
}

const char *test_prepare_vm(const char *release) {
  static const char *const modules[] = {"workloads", "shop",    "scenario", "oracle",  "callers",
                                        "cluster",   "s_group", "recorded", "subject", "probed"};
  const char *others = g_getenv("BEAMLINE_OTP_FOLDER");
  g_autofree char *erl = g_str_equal(release, "system")
                             ? g_find_program_in_path("erl")
                             : g_build_filename(others ? others : "/", release, "bin", "erl", NULL);
  if (!erl || !g_file_test(erl, G_FILE_TEST_IS_EXECUTABLE)) {
    g_test_skip_printf(others ? "OTP %s is not installed" : "OTP %s is for ./dev test --all", release);
    return NULL;
  }
  for (size_t i = 0; i < G_N_ELEMENTS(modules); i++)
    test_compile(erl, modules[i]);
  return g_intern_string(erl);
}

const char *test_prepare_module(const char *release, const char *module) {
  const char *erl = test_prepare_vm(release);
  if (erl)
    test_compile(erl, module);
  return erl;
}

void assert_recorded(TestRun run) {
  g_auto(TestRun) owned = run;
  g_assert_cmpstr(owned.out, ==, "");
  g_assert_cmpint(owned.status, ==, 0);
}

/* The share of a moment that two threads get, measured apart from Beamline. */
static gpointer measure_share(gpointer share) {
  struct timespec cpu;
  int64_t start_us = g_get_monotonic_time();
  while (g_get_monotonic_time() < start_us + 300000)
    continue;
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &cpu);
  *(double *)share =
      ((double)cpu.tv_sec * 1e6 + (double)cpu.tv_nsec / 1e3) / (double)(g_get_monotonic_time() - start_us);
  return NULL;
}

bool test_has_two_free_cores(void) {
  double shares[2];
  GThread *other = g_thread_new(NULL, measure_share, &shares[0]);
  g_thread_join(g_thread_new(NULL, measure_share, &shares[1]));
  g_thread_join(other);
  bool is_starved = shares[0] + shares[1] < 1.6;
  if (is_starved)
    g_test_skip("this machine has no two cores to spare");
  return !is_starved;
}
