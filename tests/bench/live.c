/* What a watch costs, with the real window under Xvfb and a real node. */
#include "tests/bench/window.h"

#include "tests/support/recording.h"

#include <glib/gstdio.h>

enum { TURNS = 80, MINUTES = 10, LOOKS_A_MINUTE = 120, SETTLING_MINUTES = 2 };

static TestNode *start_node(const char *name) {
  /* The window gets the last core. */
  guint schedulers = MAX(g_get_num_processors() - 1, 1);
  g_autofree char *flags = g_strdup_printf("-name %s +S %u:%u", name, schedulers, schedulers);
  test_prepare_vm("system");
  assert_ends(RUN("erlc", test_source("tests/erlang/overhead.erl")), 0, "");
  return test_node_start("erl", flags);
}

static double time_round(TestNode *node) {
  return g_ascii_strtod(test_node_ask(node, "element(1, timer:tc(overhead, run, [brief]))"), NULL);
}

/* A machine's speed drifts by far more than 5 %, so two like nodes take short turns. The one that is not
 * watched has every other turn with the window stopped, since cores can slow one another. */
void measure_live_slowdown(void) {
  g_autoptr(TestNode) a = start_node(A);
  g_autoptr(TestNode) b = start_node(B);
  double watched_us = 0;
  double beside_us = 0;
  double plain_us = 0;
  for (int half = 0; half < 2; half++) {
    g_autoptr(Gui) gui = gui_start_with((const char *[]){"live", "--node", half ? B : A, NULL});
    gui_await_state(gui, "live-shown", "'newest'");
    for (int turn = 0; turn < TURNS / 2; turn++) {
      watched_us += time_round(half ? b : a);
      beside_us += time_round(half ? a : b);
      g_subprocess_send_signal(gui->program, SIGSTOP);
      plain_us += time_round(half ? a : b);
      g_subprocess_send_signal(gui->program, SIGCONT);
    }
    gui_await_state(gui, "live-nodes", "['* up']");
  }
  printf("A busy workload under the default watch; the target is under 1.05 times as long\n"
         "  %6.3f for being watched                          %s\n"
         "  %6.3f with the window's share of this machine too  %s\n",
         watched_us / beside_us, judge(watched_us < 1.05 * beside_us), watched_us / plain_us,
         judge(watched_us < 1.05 * plain_us));
}

static double read_resident_mb(const char *pid) {
  g_autofree char *path = g_strdup_printf("/proc/%s/status", pid);
  g_autofree char *status = NULL;
  g_assert_true(g_file_get_contents(path, &status, NULL, NULL));
  return g_ascii_strtod(strstr(status, "VmRSS:") + strlen("VmRSS:"), NULL) * 1024 / 1e6;
}

/* Its files have no names for most of their lives, so those that it holds open count too. */
static double read_disk_mb(const char *pid) {
  static const char script[] =
      "{ find $1 -type f -printf '%i %s\\n'; find -L /proc/$0/fd -type f -links 0 -printf '%i %s\\n'; } | "
      "awk '!seen[$1]++ { sum += $2 } END { print sum + 0 }'";
  g_auto(TestRun) run = RUN("sh", "-c", script, pid, test_home(""));
  return g_ascii_strtod(run.out, NULL) / 1e6;
}

/* Files come and go ten times a second, so a single look says little. */
static double mean(const double *looks) {
  double sum = 0;
  for (int look = 0; look < LOOKS_A_MINUTE; look++)
    sum += looks[look];
  return sum / LOOKS_A_MINUTE;
}

void measure_live_growth(void) {
  static const char *const names[] = {"Beamline's memory", "Its files", "The node's memory"};
  g_autoptr(TestNode) node = start_node(A);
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
    double early_mb = mean(looks_mb[i][SETTLING_MINUTES]);
    double late_mb = mean(looks_mb[i][MINUTES - 1]);
    printf("  %-18s %6.1f MB %6.1f MB %6.2f  %s\n", names[i], early_mb, late_mb, late_mb / early_mb,
           judge(late_mb <= 1.1 * early_mb));
  }
}
