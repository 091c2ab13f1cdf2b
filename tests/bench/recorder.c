/* What recording costs the program: the CPU time of its VM and of Beamline, while the workload runs. */
#include "tests/bench/measure.h"

enum { RUNS = 7 };

typedef enum { UNTRACED, PORT, NIF, BIFS, SAMPLE, MIGRATIONS, COUNT, N_WAYS } Way;

static double cpu_ns(const char *program, const char *workload, Way way) {
  static const char *const options[N_WAYS] = {[NIF] = "",
                                              [BIFS] = "--backend bifs",
                                              [SAMPLE] = "--mode sample",
                                              [MIGRATIONS] = "--mode counters --with migrations",
                                              [COUNT] = "--mode count"};
  g_autofree char *quoted = g_shell_quote(program);
  g_autofree char *recorder =
      options[way] ? g_strdup_printf("%s record -f -o overhead.beamline %s %s --", quoted, options[way],
                                     g_str_equal(workload, "functions") ? "--calls overhead:fib/1" : "")
                   : g_strdup("");
  /* Schedulers that spin while they wait would count as work. */
  g_autofree char *output =
      dup_output("%s erl -noshell +sbwt none +sbwtdcpu none +sbwtdio none -pa . -run overhead main %s %s",
                 recorder, workload, way == PORT ? "overhead.trc" : "");
  return g_ascii_strtod(output, NULL);
}

/* The ways take turns, so that a drift in the machine's speed falls on all. */
static void measure_ways(const char *program, const char *workload, Way last, double costs_ns[N_WAYS][RUNS]) {
  for (int run = 0; run < RUNS; run++)
    for (Way way = 0; way <= last; way++)
      costs_ns[way][run] = cpu_ns(program, workload, way);
}

static void measure_added_time(const char *program, const char *workload, const char *title) {
  double costs_ns[N_WAYS][RUNS];
  double ratios[RUNS];
  measure_ways(program, workload, NIF, costs_ns);
  g_autoptr(BlWorkspace) workspace = open_workspace("overhead.beamline");
  double events = (double)bl_workspace_get_recording(workspace)->records;
  /* Each run is set against its neighbours, since the untraced cost can double from one minute to the next.
   */
  for (int run = 0; run < RUNS; run++) {
    costs_ns[NIF][run] -= costs_ns[UNTRACED][run];
    costs_ns[PORT][run] -= costs_ns[UNTRACED][run];
    ratios[run] = costs_ns[NIF][run] / costs_ns[PORT][run];
  }
  double ratio = median(ratios, RUNS);
  printf("Recording %.1f M events of %s adds %.0f ns to each; dbg's trace port adds %.0f ns\n"
         "  %6.2f times           target 0.5 or less  %s\n",
         events / 1e6, title, median(costs_ns[NIF], RUNS) / events, median(costs_ns[PORT], RUNS) / events,
         ratio, judge(ratio <= 0.5));
}

void measure_recorder(const char *program) {
  measure_added_time(program, "functions", "function calls");
  measure_added_time(program, "messages", "gen_server calls");
  double runs_ns[N_WAYS][RUNS];
  double costs_ns[N_WAYS];
  measure_ways(program, "realistic", MIGRATIONS, runs_ns);
  for (Way way = 0; way <= MIGRATIONS; way++)
    costs_ns[way] = median(runs_ns[way], RUNS);
  double plain_ns = costs_ns[UNTRACED];
  printf("A workload that works between its calls takes %.2f times as long when it is recorded\n"
         "  %.2f with dbg's trace port, %.2f with --backend bifs, %.2f with --mode sample, %.2f with "
         "counters and migrations, and %.1f with "
         "--mode count of every function\n",
         costs_ns[NIF] / plain_ns, costs_ns[PORT] / plain_ns, costs_ns[BIFS] / plain_ns,
         costs_ns[SAMPLE] / plain_ns, costs_ns[MIGRATIONS] / plain_ns,
         cpu_ns(program, "realistic", COUNT) / plain_ns);
}
