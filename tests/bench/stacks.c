/* How right the sampled stacks are, and that the sampler bears a million samples of a troubled VM. */
#include "tests/bench/measure.h"

#include <json-glib/json-glib.h>
#include <math.h>

static JsonNode *report(const char *program, const char *table) {
  g_autofree char *text = dup_output("%s report %s stacks.beamline --json", program, table);
  return json_from_string(text, NULL);
}

static double find_figure(JsonNode *rows, const char *name, const char *key) {
  for (guint i = 0; i < json_array_get_length(json_node_get_array(rows)); i++) {
    JsonObject *row = json_array_get_object_element(json_node_get_array(rows), i);
    if (g_str_equal(json_object_get_string_member(row, "name"), name))
      return json_object_get_double_member(row, key);
  }
  return 0;
}

void measure_split(const char *program) {
  static const char *const titles[] = {"Erlang code", "BIFs", "short runs of a server"};
  g_autofree char *printed = dup_output(
      "%s record -f -o stacks.beamline -- erl -noshell +S 1 -pa . -run stacks main split 10", program);
  g_autoptr(JsonNode) functions = report(program, "functions");
  double sampled[] = {find_figure(functions, "stacks:arithmetic/0", "total_ns"),
                      find_figure(functions, "stacks:bifs/1", "total_ns"),
                      find_figure(functions, "stacks:calls/1", "total_ns") +
                          find_figure(functions, "stacks:serve/0", "total_ns")};
  char *rest = printed;
  printf("A known split of the CPU, against the program's own clock\n");
  for (size_t i = 0; i < G_N_ELEMENTS(titles); i++) {
    double truth = g_ascii_strtod(rest, &rest);
    double error = 100 * sampled[i] / (sampled[0] + sampled[1] + sampled[2]) - truth;
    printf("  %+6.1f points          target within 5     %s  %s, %.0f%%\n", error, judge(fabs(error) <= 5),
           titles[i], truth);
  }
}

static void soak(const char *program, const char *bin) {
  enum { WANTED = 1000000 };
  double samples = 0;
  g_autofree char *release =
      dup_output("%serl -noshell -eval 'io:put_chars(erlang:system_info(otp_release)), halt().'", bin);
  g_free(dup_output("mkdir -p soak"));
  g_free(dup_output("%serlc -o soak %s/tests/erlang/stacks.erl", bin, g_getenv("BEAMLINE_SOURCE")));
  while (samples < WANTED) {
    g_free(dup_output(
        "%s record -f -o stacks.beamline --mode sample --rate 10000 -- %serl -noshell -pa soak -run "
        "stacks main soak 20",
        program, bin));
    g_autoptr(JsonNode) profiles = report(program, "profiles");
    g_assert_cmpfloat(find_figure(profiles, "cpu", "samples"), >, 0);
    samples += find_figure(profiles, "cpu", "samples");
  }
  printf("OTP %s bore %.0f samples while it loaded, purged, spawned, collected and ran NIFs\n", release,
         samples);
}

void measure_soak(const char *program) {
  const char *others = g_getenv("BEAMLINE_OTP_FOLDER");
  soak(program, "");
  for (const char *const *release = (const char *[]){"27", "29", NULL}; *release; release++) {
    g_autofree char *bin = g_strdup_printf("%s/%s/bin/", others ? others : "", *release);
    g_autofree char *quoted = g_shell_quote(bin);
    if (g_file_test(bin, G_FILE_TEST_IS_DIR))
      soak(program, quoted);
    else
      printf("OTP %s is skipped, since it is not installed\n", *release);
  }
}

static double cpu_ns(const char *program, const char *options) {
  g_autofree char *output = dup_output("%s record -f -o stacks.beamline %s -- erl -noshell +sbwt none "
                                       "+sbwtdcpu none +sbwtdio none -pa . -run overhead main realistic",
                                       program, options);
  return g_ascii_strtod(output, NULL);
}

void measure_cost_of_stacks(const char *program) {
  enum { PAIRS = 101 };
  static const char *const options[] = {"", "--without stacks,memory"};
  double ratios[PAIRS];
  for (int i = 0; i < PAIRS; i++) {
    double costs_ns[2];
    for (int turn = i; turn < i + 2; turn++)
      costs_ns[turn % 2] = cpu_ns(program, options[turn % 2]);
    ratios[i] = costs_ns[0] / costs_ns[1];
  }
  double added = 100 * (median(ratios, PAIRS) - 1);
  printf("CPU time that stacks and memory add to a default recording, in the median of %d pairs\n"
         "  %+6.1f%%                target 3%% or less   %s\n",
         PAIRS, added, judge(added <= 3));
}
