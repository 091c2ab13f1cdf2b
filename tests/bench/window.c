/* usage: window-benchmarks -p CASE [FOLDER]. The scale's cases keep their workspaces in the folder. */
#include "tests/bench/window.h"

#include "tests/support/nodes.h"

static const char *folder;

/* A name, and the rest of the command that records it; or nothing if it is there already. */
static const char *const extremes[][2] = {
    {"million-processes", "-- erl -noshell -pa . -run extremes main processes 1000000"},
    {"256-schedulers", "-- erl -noshell +S 256:256 +sbwt none -pa . -run extremes main schedulers 256"},
    {"100-nodes", "--all-vms --interval 1s -- erl -noshell -name n1@127.0.0.1 -setcookie " TEST_COOKIE
                  " -connect_all false -start_epmd false -kernel inet_dist_use_interface {127,0,0,1} -pa . "
                  "-run extremes main nodes 100"},
    {"100m", NULL},
};

static void measure_extreme(gconstpointer data) {
  const char *const *extreme = data;
  g_autofree char *path = g_strdup_printf("%s/%s.beamline", folder, extreme[0]);
  if (!g_file_test(path, G_FILE_TEST_EXISTS)) {
    g_assert_nonnull(extreme[1]);
    test_prepare_vm("system");
    test_start_epmd();
    assert_ends(RUN("erlc", test_source("tests/erlang/extremes.erl")), 0, "");
    assert_ends(RUN("bash", "+B", "-c", "\"$0\" record -o \"$1\" $2", test_beamline(), path, extreme[1]), 0,
                "saved");
  }
  measure_stalls(path);
  measure_pages(path);
}

int main(int argc, char **argv) {
  test_init(&argc, &argv);
  folder = argc > 1 ? argv[1] : test_scratch("");
  setvbuf(stdout, NULL, _IOLBF, 0);
  g_autofree char *large = g_build_filename(folder, "10m.beamline", NULL);
  g_test_add_data_func("/overview", large, measure_overview);
  g_test_add_func("/live/slowdown", measure_live_slowdown);
  g_test_add_func("/live/growth", measure_live_growth);
  for (size_t i = 0; i < G_N_ELEMENTS(extremes); i++) {
    g_autofree char *name = g_strconcat("/scale/", extremes[i][0], NULL);
    g_test_add_data_func(name, extremes[i], measure_extreme);
  }
  return g_test_run() == 0 && all_met ? 0 : 1;
}
