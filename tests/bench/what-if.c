/* Predicts changes from one recording each, then really makes them; and times a replay of 10 M records. */
#include "tests/bench/measure.h"

#include <json-glib/json-glib.h>
#include <math.h>

enum { PAIRS = 5 };

typedef struct {
  int schedulers;
  int amount; /* the N of tests/erlang/changes.erl */
} Setting;

typedef struct {
  const char *program;
  const char *change;
  Setting before, after;
} Trial;

static const Trial trials[] = {
    {"spin", "--schedulers 2", {1, 1}, {2, 1}},
    {"serial_part", "--schedulers 2", {1, 1}, {2, 1}},
    {"pipeline", "--schedulers 2", {1, 1}, {2, 1}},
    {"computing_server", "--schedulers 2", {1, 1}, {2, 1}},
    {"compiler", "--schedulers 2", {1, 1}, {2, 1}},
    {"mnesia", "--schedulers 2", {1, 1}, {2, 1}},
    {"httpd", "--schedulers 2", {1, 1}, {2, 1}},
    {"lending_pool", "--instances pool:4", {2, 2}, {2, 4}},
    {"lending_pool", "--instances pool:8", {2, 2}, {2, 8}},
    {"dispatching_pool", "--instances changes:worker/1:4", {2, 2}, {2, 4}},
    {"dispatching_pool", "--instances changes:worker/1:8", {2, 2}, {2, 8}},
    {"tasks", "--instances changes:task/1:8", {2, 2}, {2, 8}},
    {"sleeping_server", "--instances price_server:4", {2, 1}, {2, 4}},
    {"computing_server", "--instances price_server:4", {2, 1}, {2, 4}},
    {"on_path", "--faster changes:price/2:2", {2, 1}, {2, 2}},
    {"off_path", "--faster changes:audit/2:2", {2, 1}, {2, 2}},
    {"waiting_clients", "--load 2", {2, 1}, {2, 2}},
    {"clocked_load", "--load 2", {2, 1}, {2, 2}},
};

static double run_ms(const char *recorder, const char *program, Setting setting) {
  g_autofree char *output = dup_output("%s erl -noshell +S %d:%d -pa . -run changes main %s %d", recorder,
                                       setting.schedulers, setting.schedulers, program, setting.amount);
  return g_ascii_strtod(output, NULL);
}

static double measure_speedup(const Trial *trial) {
  double ratios[PAIRS];
  for (int pair = 0; pair < PAIRS; pair++)
    ratios[pair] = run_ms("", trial->program, trial->before) / run_ms("", trial->program, trial->after);
  return median(ratios, PAIRS);
}

static double first_member(const char *json, const char *key) {
  g_autoptr(JsonNode) rows = json_from_string(json, NULL);
  return json_object_get_double_member(json_array_get_object_element(json_node_get_array(rows), 0), key);
}

/* Of the range that is timed, which leaves out the VM's start. NAN if it declines. */
static double predict_speedup(const char *beamline, const Trial *trial) {
  g_autofree char *recorder = g_strdup_printf("%s record -f -o what-if.beamline --", beamline);
  run_ms(recorder, trial->program, trial->before);
  g_autofree char *timed =
      dup_output("%s report processes what-if.beamline --json --process timed", beamline);
  g_autofree char *report =
      g_strdup_printf("%s report what-if what-if.beamline --json --from %.0fns --to %.0fns %s", beamline,
                      first_member(timed, "start_ns"), first_member(timed, "end_ns"), trial->change);
  g_autofree char *output = NULL;
  int status = 0;
  if (!g_spawn_command_line_sync(report, &output, NULL, &status, NULL) || status != 0)
    return NAN;
  double least = first_member(output, "least_speedup"), most = first_member(output, "most_speedup");
  if (least < most)
    printf("The next is declined, with a range from %.2f to %.2f\n", least, most);
  return least < most ? NAN : first_member(output, "speedup");
}

void measure_predictions(const char *beamline) {
  double errors[G_N_ELEMENTS(trials)];
  size_t count = 0;
  printf("%-17s %-31s %9s %6s %6s\n", "Program", "Change", "Predicted", "Real", "Error");
  for (const Trial *trial = trials; trial < trials + G_N_ELEMENTS(trials); trial++) {
    double predicted = predict_speedup(beamline, trial);
    double real = measure_speedup(trial);
    printf("%-17s %-31s %9.2f %6.2f %+5.1f%%\n", trial->program, trial->change, predicted, real,
           100 * (predicted / real - 1));
    if (!isnan(predicted))
      errors[count++] = 100 * fabs(predicted / real - 1);
  }
  size_t declined = G_N_ELEMENTS(trials) - count;
  printf("  %6zu declined       target 2 or fewer   %s\n", declined, judge(declined <= 2));
  if (count == 0)
    return;
  double middle = median(errors, count);
  printf("  %5.1f%% median error   target under 7      %s\n  %5.1f%% largest        target 20 or less   %s\n",
         middle, judge(middle < 7), errors[count - 1], judge(errors[count - 1] <= 20));
}

void measure_replay(const char *beamline) {
  Cost import = import_once(beamline, "10m");
  Cost replay = run_once((const char *[]){beamline, "report", "what-if", "10m.beamline", "--schedulers", "16",
                                          "-o", "what-if.txt", NULL});
  printf("A prediction from 10 M records, with its check: %.2f s and %.0f MB; their import %.2f s\n"
         "  %6.2f times          target under 1      %s\n",
         replay.wall_ms / 1000, replay.peak_mb, import.wall_ms / 1000, replay.wall_ms / import.wall_ms,
         judge(replay.wall_ms < import.wall_ms));
}
