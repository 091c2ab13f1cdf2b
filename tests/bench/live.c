/* What a watch costs, with the real window under Xvfb and a real node. */
#include "tests/bench/window.h"

#include "tests/support/recording.h"

#include <glib/gstdio.h>

enum { TURNS = 7, ROUNDS = 5, MINUTES = 10, LOOKS_A_MINUTE = 12, SETTLING_MINUTES = 2 };

static TestNode *start_node(void) {
  /* The window gets the last core, as it would have a machine of its own. */
  guint schedulers = MAX(g_get_num_processors() - 1, 1);
  g_autofree char *flags = g_strdup_printf("-name " A " +S %u:%u", schedulers, schedulers);
  test_prepare_vm("system");
  g_auto(TestRun) compiled = RUN("erlc", test_source("tests/erlang/overhead.erl"));
  return test_node_start("erl", flags);
}

static void time_rounds(TestNode *node, double *costs_us) {
  for (int i = 0; i < ROUNDS; i++)
    costs_us[i] =
        g_ascii_strtod(test_node_ask(node, "element(1, timer:tc(overhead, run, [realistic]))"), NULL);
}

void measure_live_slowdown(void) {
  g_autoptr(TestNode) node = start_node();
  double ratios[TURNS];
  for (int turn = 0; turn < TURNS; turn++) {
    double plain_us[ROUNDS];
    double watched_us[ROUNDS];
    time_rounds(node, plain_us);
    Gui *gui = gui_start_with((const char *[]){"live", "--node", A, NULL});
    gui_await_state(gui, "live-shown", "'newest'");
    time_rounds(node, watched_us);
    gui_stop(gui);
    ratios[turn] = median(watched_us, ROUNDS) / median(plain_us, ROUNDS);
  }
  double ratio = median(ratios, TURNS);
  printf("A busy workload under the default watch, with the window on the same machine\n"
         "  %6.3f times as long (%.3f to %.3f)  target under 1.05  %s\n",
         ratio, ratios[0], ratios[TURNS - 1], judge(ratio < 1.05));
}

static double read_resident_mb(const char *pid) {
  g_autofree char *path = g_strdup_printf("/proc/%s/status", pid);
  g_autofree char *status = NULL;
  g_assert_true(g_file_get_contents(path, &status, NULL, NULL));
  return g_ascii_strtod(strstr(status, "VmRSS:") + strlen("VmRSS:"), NULL) * 1024 / 1e6;
}

/* Its files have no names for most of their lives, so those that it holds open count too. */
static double read_disk_mb(const char *pid) {
  g_auto(TestRun) run = RUN(
      "sh", "-c",
      "{ find $1 -type f -printf '%i %s\\n'; find -L /proc/$0/fd -type f -links 0 -printf '%i %s\\n'; } | "
      "awk '!seen[$1]++ { sum += $2 } END { print sum + 0 }'",
      pid, test_home(""));
  return g_ascii_strtod(run.out, NULL) / 1e6;
}

void measure_live_growth(void) {
  static const char *const names[] = {"Beamline's memory", "Its files", "The node's memory"};
  g_autoptr(TestNode) node = start_node();
  test_node_ask(node, "spawn(fun Loop() -> spawn(recorded, worker, [10]), timer:sleep(2), Loop() end)");
  g_autoptr(Gui) gui =
      gui_start_with((const char *[]){"live", "--node", A, "--mode", "trace", "--last", "30s", NULL});
  const char *pid = g_subprocess_get_identifier(gui->program);
  double looks_mb[G_N_ELEMENTS(names)][MINUTES][LOOKS_A_MINUTE];
  for (int minute = 0; minute < MINUTES; minute++) {
    for (int look = 0; look < LOOKS_A_MINUTE; look++) {
      g_usleep(60 * G_USEC_PER_SEC / LOOKS_A_MINUTE);
      looks_mb[0][minute][look] = read_resident_mb(pid);
      looks_mb[1][minute][look] = read_disk_mb(pid);
      looks_mb[2][minute][look] = read_resident_mb(g_subprocess_get_identifier(node->process));
    }
  }
  gui_await_state(gui, "live-shown", "'newest, traced'");
  printf("Ten minutes of full tracing with a history of 30 s; the ratio's target is 1.1 or less\n  %-18s %9s "
         "%9s %6s\n",
         "", "minute 3", "minute 10", "ratio");
  for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
    double early_mb = median(looks_mb[i][SETTLING_MINUTES], LOOKS_A_MINUTE);
    double late_mb = median(looks_mb[i][MINUTES - 1], LOOKS_A_MINUTE);
    printf("  %-18s %6.1f MB %6.1f MB %6.2f  %s\n", names[i], early_mb, late_mb, late_mb / early_mb,
           judge(late_mb <= 1.1 * early_mb));
  }
}
