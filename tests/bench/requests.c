/* What a telemetry event costs, and how soon a million requests are shown. */
#include "core/features/requests/waterfall.h"
#include "tests/bench/measure.h"

enum { RUNS = 5 };

static double event_ns(const char *recorder) {
  g_autofree char *output = dup_output("%s erl -noshell -pa . -run spans main events 250000", recorder);
  return g_ascii_strtod(output, NULL);
}

static void measure_events(const char *program) {
  g_autofree char *recorder = g_strdup_printf("%s record -f -o requests.beamline --", program);
  double plain_ns[RUNS];
  double recorded_ns[RUNS];
  for (int run = 0; run < RUNS; run++) {
    plain_ns[run] = event_ns("");
    recorded_ns[run] = event_ns(recorder);
  }
  double added_ns = median(recorded_ns, RUNS) - median(plain_ns, RUNS);
  printf("A telemetry event with no handler takes %.0f ns, and recording it adds\n  %6.0f ns              "
         "target under 1000   %s\n",
         median(plain_ns, RUNS), added_ns, judge(added_ns < 1000));
}

void measure_requests(const char *program) {
  measure_events(program);
  g_free(dup_output("%s record -f -o requests.beamline -- erl -noshell -pa . -run spans main work 1000000 1",
                    program));
  double start_ms = now_ms();
  g_autoptr(BlWorkspace) workspace = open_workspace("requests.beamline");
  g_autoptr(BlReader) reader = bl_workspace_borrow(workspace, NULL);
  g_autoptr(BlActorList) actor_list = bl_actor_list_load(reader);
  g_autoptr(BlRoutes) routes = bl_routes_find(reader, actor_list, BL_SPAN_ALL);
  double table_ms = now_ms() - start_ms;
  const BlRoute *route = bl_routes_choose(routes, NULL, "", NULL);
  g_assert_cmpint(route->latency.count, ==, 1000000);
  g_autoptr(GArray) slowest = bl_route_dup_requests(reader, routes, route, BL_SLOWEST_REQUESTS, 2);
  start_ms = now_ms();
  bl_waterfall_free(bl_waterfall_new(reader, routes, route, (BlRequest *)slowest->data));
  double waterfall_ms = now_ms() - start_ms;
  printf(
      "A million requests, each with a call to a server\n  %6.0f ms the table     target 1000 or less  %s\n"
      "  %6.0f ms a waterfall   target 100 or less   %s\n",
      table_ms, judge(table_ms <= 1000), waterfall_ms, judge(waterfall_ms <= 100));
}
