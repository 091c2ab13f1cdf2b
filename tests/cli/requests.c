/* A web service under wrk, attached to with no change to it. Each planted cause has to be blamed. */
#include "core/features/requests/views/views.h"
#include "tests/support/service.h"

#include <signal.h>

static const struct {
  const char *route;
  int connections;
  const char *name; /* of who is charged most */
  const char *node;
  const char *part; /* the largest */
} causes[] = {
    {"cache", 8, "cache", A, "queued_ns"},
    {"pool", 8, "pool", A, "queued_ns"},
    {"gc", 1, "hoarder", A, "gc_ns"},
    {"remote", 1, "ledger", B, "timer_ns"},
    {"busy", 4, "service:-accept/1-fun-0-/0", A, "runnable_ns"},
};

static void check_percentiles(const TestService *service, JsonObject *row, const char *route) {
  for (const int *percent = (const int[]){50, 99, 0}; *percent; percent++) {
    g_autofree char *question = g_strdup_printf("service:percentile(\"%s\", %d)", route, *percent);
    g_autofree char *key = g_strdup_printf("p%d_ns", *percent);
    double own_ns = g_ascii_strtod(test_node_ask(service->web, question), NULL);
    g_assert_cmpfloat_with_epsilon((double)test_figure(row, key), own_ns, own_ns / 20);
  }
}

static void check_cause(const TestService *service, JsonNode *routes, size_t place) {
  static const char *const parts[] = {"running_ns", "runnable_ns", "gc_ns",      "queued_ns", "served_ns",
                                      "port_ns",    "timer_ns",    "network_ns", "other_ns"};
  g_autofree char *name = g_strdup_printf("GET /%s/:id", causes[place].route);
  g_test_message("%s", name);
  check_percentiles(service, test_row(routes, "name", name), causes[place].route);
  g_autoptr(JsonNode) tail = REPORT("request-time", OUT, "--request", name, "--tail");
  g_assert_cmpstr(test_text(test_nth(tail, 0), "name"), ==, causes[place].name);
  g_assert_cmpstr(test_text(test_nth(tail, 0), "node"), ==, causes[place].node);
  g_autoptr(JsonNode) all = REPORT("request-time", OUT, "--request", name);
  int64_t sum_ns = 0;
  for (size_t i = 0; i < G_N_ELEMENTS(parts); i++) {
    g_assert_cmpint(test_figure(test_nth(tail, 0), causes[place].part), >=,
                    test_figure(test_nth(tail, 0), parts[i]));
    sum_ns += test_sum(all, parts[i]);
  }
  g_assert_cmpint(sum_ns, ==, test_figure(test_row(routes, "name", name), "total_ns"));
  g_assert_cmpint(test_sum(all, "other_ns"), <, sum_ns / 20);
}

static void check_exports(void) {
  assert_ends(BEAMLINE("export", "requests", OUT, "--request", "cache/", "-o", "requests.svg"), 0, "");
  assert_ends(BEAMLINE("export", "waterfall", OUT, "--request", "remote", "-o", "waterfall.svg"), 0, "");
  assert_ends(BEAMLINE("export", "flame", OUT, "--request", "cache/", "--tail", "--profile", "wall", "-o",
                       "flame.svg"),
              0, "");
  g_auto(TestRun) page = BEAMLINE("export", "report", OUT, "--to", "1500ms", "-o", "-");
  assert_contains(page.out, "GET /cache/:id");
  assert_contains(page.out, "<h2>One request</h2>");
  g_auto(TestRun) chrome = BEAMLINE("convert", "chrome", OUT, "--from", "800ms", "--to", "900ms", "-o", "-");
  g_autoptr(JsonNode) events = json_from_string(chrome.out, NULL);
  g_assert_nonnull(events);
  assert_contains(chrome.out, "\"name\":\"GET /cache/:id\",\"args\":{\"outcome\":\"ok\"}");
}

static void test_causes(gconstpointer release) {
  g_autoptr(TestService) service = test_service_start(release);
  if (!service || !test_has_two_free_cores())
    return;
  g_autoptr(GSubprocess) recorder = START("--node", A, "--node", B, "--budget", "off");
  test_node_await(service->ledger, "subject:is_traced()", "true");
  await_tracing(service->web);
  for (size_t i = 0; i < G_N_ELEMENTS(causes); i++) {
    if (g_str_equal(causes[i].route, "busy"))
      test_node_ask(service->web, "service:spin(1500)");
    test_service_load(service, causes[i].route, causes[i].connections);
    /* The last requests are still under way, and the next cause would make them the slowest. */
    test_node_ask(service->web, "timer:sleep(300)");
  }
  g_subprocess_send_signal(recorder, SIGINT);
  g_free(await_success(recorder));
  assert_no_secret();
  g_autoptr(JsonNode) routes = REPORT("requests", OUT);
  for (size_t i = 0; i < G_N_ELEMENTS(causes); i++)
    check_cause(service, routes, i);
  g_assert_cmpint(test_figure(test_row(routes, "name", "ledger: call post"), "count"), ==,
                  test_figure(test_row(routes, "name", "GET /remote/:id"), "count"));
  g_assert_cmpint(test_figure(test_row(routes, "name", "ledger: call post"), "p50_ns"), >=,
                  40 * BL_MILLISECOND_NS);
  g_auto(TestRun) findings = BEAMLINE("report", "findings", OUT, "--to", "1300ms");
  *strchr(findings.out, '\n') = '\0';
  assert_contains(findings.out,
                  "of the slowest requests’ time was in the queue of cache on " A ", which was waiting "
                  "in service:query/0 for another request.");
  check_exports();
}

/* A waterfall is of a request whose events were traced, however slow the others are. */
static void check_slowest_are_traced(void) {
  g_autoptr(BlWorkspace) workspace = bl_workspace_open(test_scratch(OUT), NULL);
  g_autoptr(BlReader) reader = bl_workspace_borrow(workspace, NULL);
  g_autoptr(BlActorList) actor_list = bl_actor_list_load(reader);
  g_autoptr(BlRoutes) routes = bl_routes_find(reader, actor_list, BL_SPAN_ALL);
  bool is_of_bursts = false;
  g_autoptr(GArray) slowest =
      bl_request_options_dup_slowest(&(BlRequestOptions){0}, reader, routes,
                                     bl_routes_choose(routes, "GET /cache/:id", "", NULL), 5, &is_of_bursts);
  g_assert_true(is_of_bursts);
  for (guint i = 0; i < slowest->len; i++) {
    BlSpan span = g_array_index(slowest, BlRequest, i).span;
    g_autofree char *sql =
        g_strdup_printf("SELECT count(*) FROM pauses WHERE events AND from_ns < %" G_GINT64_FORMAT
                        " AND to_ns > %" G_GINT64_FORMAT,
                        span.to_ns, span.from_ns);
    g_assert_cmpfloat(query_number(sql), ==, 0);
  }
}

/* With no options, on a node that is too busy to be traced throughout. */
static void test_bursts(void) {
  g_autoptr(TestService) service = test_service_start("system");
  if (!service || !test_has_two_free_cores())
    return;
  g_autoptr(GSubprocess) recorder = START("--node", A);
  test_node_await(service->web, "subject:is_traced()", "true");
  test_node_ask(service->web,
                "spawn(fun Loop() -> recorded:client(counter, 200), timer:sleep(1), Loop() end)");
  for (int seconds = 0; seconds < 4; seconds++)
    test_service_load(service, "cache", 8);
  g_subprocess_send_signal(recorder, SIGINT);
  g_free(await_success(recorder));
  g_assert_cmpfloat(query_number("SELECT sum(duration_ns) FROM pauses WHERE events"), >, 1e9);
  g_autoptr(JsonNode) routes = REPORT("requests", OUT);
  check_percentiles(service, test_row(routes, "name", "GET /cache/:id"), "cache");
  g_autoptr(JsonNode) tail = REPORT("request-time", OUT, "--request", "GET /cache/:id", "--tail");
  g_assert_cmpstr(test_text(test_nth(tail, 0), "name"), ==, "cache");
  g_assert_cmpint(test_sum(tail, "other_ns"), <, test_sum(tail, "queued_ns") / 10);
  check_slowest_are_traced();
}

static void test_history_has_requests(void) {
  g_autoptr(TestService) service = test_service_start("system");
  if (!service)
    return;
  g_autoptr(GSubprocess) recorder = START("--node", A, "--last", "1min", "--mode", "sample");
  test_node_await(service->web, "element(2, erlang:trace_info({telemetry, execute, 3}, meta)) =/= false",
                  "true");
  test_service_load(service, "pool", 2);
  g_subprocess_send_signal(recorder, SIGINT);
  g_free(await_success(recorder));
  g_autoptr(JsonNode) routes = REPORT("requests", OUT);
  g_assert_cmpint(test_figure(test_row(routes, "name", "GET /pool/:id"), "p50_ns"), >=,
                  5 * BL_MILLISECOND_NS);
  test_node_await(service->web, "whereis(beamline_guard)", "undefined");
  g_assert_cmpstr(test_node_ask(service->web, "erlang:trace_info({telemetry, execute, 3}, all)"), ==,
                  "{all,false}");
}

/* The range lies inside the sample's slowest request. */
static void test_chrome_has_a_request_under_way(void) {
  const char *path = test_source("data/samples/slow-route.beamline");
  const char *sql =
      "SELECT (from_ns + 1) || 'ns' AS first, (from_ns + 2) || 'ns' AS last, "
      "(SELECT count(*) FROM spans WHERE from_ns <= s.from_ns + 1 AND to_ns > s.from_ns) AS count "
      "FROM spans s ORDER BY duration_ns DESC LIMIT 1";
  g_autoptr(JsonNode) slowest =
      test_json((const char *[]){test_beamline(), "query", path, sql, "--json", NULL});
  JsonObject *row = test_nth(slowest, 0);
  g_auto(TestRun) chrome = BEAMLINE("convert", "chrome", path, "--from", test_text(row, "first"), "--to",
                                    test_text(row, "last"), "-o", "-");
  g_auto(GStrv) pieces = g_strsplit(chrome.out, "\"ph\":\"b\"", -1);
  g_assert_cmpint(g_strv_length(pieces) - 1, ==, test_figure(row, "count"));
}

int main(int argc, char **argv) {
  test_init(&argc, &argv);
  add_on_releases("/requests/causes", (const char *[]){"system", "29", NULL}, test_causes);
  if (g_test_slow()) {
    g_test_add_func("/requests/bursts", test_bursts);
    g_test_add_func("/requests/history", test_history_has_requests);
  }
  g_test_add_func("/requests/chrome", test_chrome_has_a_request_under_way);
  return g_test_run();
}
