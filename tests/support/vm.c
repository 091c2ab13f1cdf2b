#include "tests/support/vm.h"

const char *const test_releases[] = {"system", "18", "19", "27", "29", NULL};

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
  g_autofree char *erlc = g_strconcat(erl, "c", NULL);
  g_autoptr(GPtrArray) command = g_ptr_array_new_null_terminated(5, g_free, TRUE);
  g_ptr_array_add(command, g_strdup(erlc));
  for (size_t i = 0; i < G_N_ELEMENTS(modules); i++)
    g_ptr_array_add(command, g_strdup_printf("%s/%s.erl", test_source("tests/erlang"), modules[i]));
  g_auto(TestRun) run = test_run((const char *const *)command->pdata, NULL);
  g_assert_cmpint(run.status, ==, 0);
  return g_intern_string(erl);
}

const char *test_prepare_module(const char *release, const char *module) {
  const char *erl = test_prepare_vm(release);
  g_autofree char *erlc = erl ? g_strconcat(erl, "c", NULL) : NULL;
  g_autofree char *source = g_strdup_printf("%s/%s.erl", test_source("tests/erlang"), module);
  if (erl)
    assert_recorded(RUN(erlc, source));
  return erl;
}

void assert_recorded(TestRun run) {
  g_auto(TestRun) owned = run;
  g_assert_cmpstr(owned.out, ==, "");
  g_assert_cmpint(owned.status, ==, 0);
}
