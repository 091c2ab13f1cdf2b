/* The longest that the UI thread is held on each page. It answers the bus, so a question waits while it
 * works. */
#include "tests/bench/window.h"

enum { ASKING_EVERY_US = 5000, SLOWEST_MS = 100 };

/* Asks until no job has been running for a while. */
static double settle(Gui *gui, double *took_ms) {
  enum { QUIET_MS = 300, PATIENCE_MS = 600 * 1000 };
  double longest_ms = 0;
  double start_ms = now_ms();
  double busy_ms = start_ms;
  while (now_ms() - busy_ms < QUIET_MS) {
    double asked_ms = now_ms();
    g_autofree char *is_busy = gui_read_state(gui, "busy");
    longest_ms = MAX(longest_ms, now_ms() - asked_ms);
    busy_ms = g_str_equal(is_busy, "false") ? busy_ms : now_ms();
    g_assert_cmpfloat(now_ms() - start_ms, <, PATIENCE_MS);
    g_usleep(ASKING_EVERY_US);
  }
  *took_ms += busy_ms - start_ms;
  return longest_ms;
}

void measure_stalls(const char *workspace) {
  g_autoptr(Gui) gui = gui_start(workspace);
  g_autofree char *name = g_path_get_basename(workspace);
  double opening_ms = 0;
  double worst_ms = settle(gui, &opening_ms);
  double slowest_ms = 0;
  const char *worst = "opening";
  const char *slowest = "";
  gui_go_to(gui, "timeline");
  settle(gui, &(double){0});
  gui_activate(gui, "select-all", NULL);
  for (size_t i = 0; gui_pages[i]; i++) {
    double took_ms = 0;
    gui_request(gui, "page", g_variant_new_string(gui_pages[i]));
    double held_ms = settle(gui, &took_ms);
    for (const char *const *step = (const char *[]){"zoom-in", "fit", NULL}; *step; step++) {
      gui_request(gui, *step, NULL);
      double step_ms = settle(gui, &(double){0});
      held_ms = MAX(held_ms, step_ms);
    }
    if (g_test_verbose())
      printf("  %-14s opens in %6.0f ms, held for %4.0f ms\n", gui_pages[i], took_ms, held_ms);
    worst = held_ms > worst_ms ? gui_pages[i] : worst;
    worst_ms = MAX(worst_ms, held_ms);
    slowest = took_ms > slowest_ms ? gui_pages[i] : slowest;
    slowest_ms = MAX(slowest_ms, took_ms);
  }
  printf("Every page of %s, with all processes chosen: settled after %.1f s; the slowest page is %s, %.1f s\n"
         "  %6.0f ms held at most (%s)  target under %d  %s\n",
         name, opening_ms / 1000, slowest, slowest_ms / 1000, worst_ms, worst, SLOWEST_MS,
         judge(worst_ms < SLOWEST_MS));
}
