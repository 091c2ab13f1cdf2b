/* How soon the Overview is on screen, and what the window costs while nobody touches it. */
#include "tests/bench/window.h"

#include <unistd.h>

static double read_cpu_ms(Gui *gui) {
  enum { USER_TIME = 12, SYSTEM_TIME }; /* among the fields from the bracket after its name on */
  g_autofree char *path = g_strdup_printf("/proc/%s/stat", g_subprocess_get_identifier(gui->program));
  g_autofree char *text = NULL;
  g_assert_true(g_file_get_contents(path, &text, NULL, NULL));
  g_auto(GStrv) fields = g_strsplit(strrchr(text, ')'), " ", 0);
  double ticks = g_ascii_strtod(fields[USER_TIME], NULL) + g_ascii_strtod(fields[SYSTEM_TIME], NULL);
  return 1000 * ticks / (double)sysconf(_SC_CLK_TCK);
}

static void await_located(Gui *gui, const char *name) {
  enum { ASKING_EVERY_US = 20000 };
  for (bool is_there = false; !is_there; g_usleep(is_there ? 0 : ASKING_EVERY_US)) {
    gui_activate(gui, "locate", g_variant_new_string(name));
    g_autofree char *found = gui_read_state(gui, "locate");
    is_there = !g_str_equal(found, "[]");
  }
}

static void measure_opening(Gui *gui, const char *workspace) {
  enum { RUNS = 5, SLOWEST_MS = 1000 };
  double graphs_ms[RUNS], whole_ms[RUNS];
  for (int run = 0; run < RUNS; run++) {
    if (run > 0)
      gui_activate(gui, "close", NULL);
    double start_ms = now_ms();
    gui_activate(gui, "open-paths", g_variant_new_bytestring_array(&workspace, 1));
    await_located(gui, "axis overview");
    graphs_ms[run] = now_ms() - start_ms;
    await_located(gui, "more 0");
    whole_ms[run] = now_ms() - start_ms;
  }
  printf("The Overview of 10 M records\n  %6.0f ms to its graphs\n  %6.0f ms with its verdict  target under "
         "%d  %s\n",
         median(graphs_ms, RUNS), median(whole_ms, RUNS), SLOWEST_MS,
         judge(median(whole_ms, RUNS) < SLOWEST_MS));
}

static void measure_idling(Gui *gui) {
  enum { IDLE_MS = 2000, MOST_TICKS_MS = 20 };
  double most_ms = 0;
  const char *worst = "none";
  for (const char *const *page = gui_pages; *page; page++) {
    gui_go_to(gui, *page);
    gui_do(gui, "sleep 0.3");
    gui_await_state(gui, "busy", "false");
    gui_do(gui, "sleep 1");
    double before_ms = read_cpu_ms(gui);
    g_usleep(IDLE_MS * G_TIME_SPAN_MILLISECOND);
    double used_ms = read_cpu_ms(gui) - before_ms;
    worst = used_ms > most_ms ? *page : worst;
    most_ms = MAX(most_ms, used_ms);
  }
  printf("An idle window\n  %6.0f ms of CPU in 2 s at most (%s)  target under %d  %s\n", most_ms, worst,
         MOST_TICKS_MS, judge(most_ms < MOST_TICKS_MS));
}

void measure_overview(gconstpointer workspace) {
  g_autoptr(Gui) gui = gui_start(NULL);
  measure_opening(gui, workspace);
  measure_idling(gui);
}
