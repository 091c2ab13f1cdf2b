/* Where spans come from, on real VMs that run tests/erlang/spans.erl, and what a diff makes of them. */
#include "tests/support/service.h"

typedef struct {
  const char *release;
  const char *options;
} Way;

/* NULL if the test is skipped. */
static JsonNode *record_routes(const Way *way, const char *options, const char *call) {
  const char *erl = test_prepare_module(way->release, "spans");
  if (!erl)
    return NULL;
  test_compile(erl, "telemetry");
  g_autofree char *all = g_strstrip(g_strconcat(way->options, " ", options, NULL));
  g_auto(TestRun) run = record_call(erl, all, call);
  assert_no_secret();
  return REPORT("requests", OUT);
}

static int64_t figure(JsonNode *routes, const char *name, const char *key) {
  return test_figure(test_row(routes, "name", name), key);
}

static void test_libraries(gconstpointer way) {
  static const struct {
    const char *name, *kind;
    int errors;
  } expected[] = {
      {"POST /carts/:id", "request", 1},
      {"bandit.request", "request", 1},
      {"cowboy.request PUT", "request", 0},
      {"phoenix.router_dispatch", "span", 1},
      {"shop.repo.query Shop.Repo carts", "span", 0},
      {"finch.request GET bank", "span", 0},
      {"phoenix.live_view.handle_event CartLive add", "request", 0},
      {"oban.job Shop.Mail mail", "request", 1},
      {"broadway.processor orders first", "request", 0},
      {"shop.import stock", "request", 0},
  };
  const char *own = "[Imports]\nevent = shop.import\nname = table\n";
  test_write("own.ini", own, strlen(own));
  g_autoptr(JsonNode) routes = record_routes(way, "--libraries own.ini", "spans main libraries");
  if (!routes)
    return;
  for (size_t i = 0; i < G_N_ELEMENTS(expected); i++) {
    g_assert_cmpstr(test_text(test_row(routes, "name", expected[i].name), "kind"), ==, expected[i].kind);
    g_assert_cmpint(figure(routes, expected[i].name, "errors"), ==, expected[i].errors);
  }
  g_assert_true(query_number("SELECT count(*) FROM spans") == G_N_ELEMENTS(expected));
}

static void test_names_are_bounded(gconstpointer way) {
  g_autoptr(JsonNode) routes = record_routes(way, "", "spans main names");
  if (!routes)
    return;
  g_assert_cmpfloat(query_number("SELECT count(DISTINCT name) FROM spans"), <=, 501);
  g_assert_cmpfloat(query_number("SELECT count(*) FROM spans WHERE outcome = 'ok'"), ==, 3000);
}

static void test_odd_spans(gconstpointer way) {
  g_autoptr(JsonNode) routes = record_routes(way, "", "spans main odd");
  if (!routes)
    return;
  g_assert_cmpint(figure(routes, "endless", "unfinished"), ==, 10);
  g_assert_cmpint(figure(routes, "twice", "count"), ==, 10);
  g_assert_cmpint(figure(routes, "twice", "ended_twice"), ==, 10);
  g_assert_cmpint(figure(routes, "inner", "not_nested"), ==, 10);
  g_assert_cmpint(figure(routes, "good", "count"), ==, 10);
  g_assert_cmpfloat(query_number("SELECT min(duration_ns) FROM spans WHERE name = 'good'"), >=, 5e6);
  g_assert_cmpint(figure(routes, "good", "p50_ns"), <, 35 * BL_MILLISECOND_NS);
}

static void test_functions(gconstpointer way) {
  g_autoptr(JsonNode) routes = record_routes(way, "--span spans:checkout/1", "spans main functions");
  if (!routes)
    return;
  g_assert_cmpint(figure(routes, "spans:checkout/1", "count"), ==, 5);
  g_assert_cmpint(figure(routes, "spans:checkout/1", "errors"), ==, 1);
  g_assert_cmpint(figure(routes, "spans:checkout/1", "p50_ns"), >=, 5 * BL_MILLISECOND_NS);
}

static void test_probes(gconstpointer way) {
  g_autoptr(JsonNode) routes = record_routes(way, "--span-probes 1,2", "spans main probes");
  if (!routes)
    return;
  g_assert_cmpfloat(query_number("SELECT count(*) FROM spans WHERE outcome = 'ok'"), ==, 2);
  g_assert_cmpfloat(query_number("SELECT duration_ns FROM spans ORDER BY from_ns"), >=, 1e8);
}

static void test_aspect_can_be_left_out(void) {
  g_autoptr(JsonNode) routes =
      record_routes(&(Way){"system", "--without requests"}, "", "spans main libraries");
  g_assert_cmpfloat(query_number("SELECT count(*) FROM spans"), ==, 0);
  test_write("bad.ini", "[Imports]\nevnt=a\n", 17);
  assert_ends(RECORD("--libraries", "bad.ini", "--", "erl"), 1,
              "bad.ini is no table of libraries: [Imports] has the key “evnt”");
}

static double find_change(JsonNode *rows, const char *measure, const char *subject) {
  for (guint i = 0; i < test_count(rows); i++)
    if (g_str_equal(test_text(test_nth(rows, i), "measure"), measure) &&
        g_strcmp0(test_text(test_nth(rows, i), "subject"), subject) == 0)
      return json_object_get_double_member(test_nth(rows, i), "ratio");
  g_error("no %s of %s", measure, subject);
}

/* The second run serves four times the requests, at a quarter of the calls each. So its totals are the same.
 */
static void test_diff_is_for_each_request(void) {
  json_node_unref(record_routes(&(Way){"system", ""}, "", "spans main work 500 20"));
  assert_ends(RUN("mv", OUT, "before.beamline"), 0, "");
  json_node_unref(record_routes(&(Way){"system", ""}, "", "spans main work 2000 5"));
  g_autoptr(JsonNode) rows =
      test_json((const char *[]){test_beamline(), "diff", "before.beamline", OUT, "--json", NULL});
  for (const char *const *subject = (const char *[]){"shop.order", NULL}, *const *end = subject + 2;
       subject < end; subject++) {
    g_assert_cmpfloat_with_epsilon(find_change(rows, "request-messages", *subject), -0.75, 0.02);
    g_assert_cmpfloat_with_epsilon(find_change(rows, "request-memory", *subject), -0.75, 0.1);
    g_assert_cmpfloat(find_change(rows, "request-cpu", *subject), <, -0.3);
  }
  g_auto(TestRun) told = BEAMLINE("diff", "before.beamline", OUT);
  g_assert_true(g_str_has_prefix(told.out, "Requests a second rose"));
  assert_ends(BEAMLINE("diff", OUT, "before.beamline", "--fail-on", "request-p50:shop.order:10%"), 3,
              "request-p50 of shop.order");
  assert_ends(BEAMLINE("diff", OUT, "before.beamline", "--fail-on", "request-rate:10%"), 3, "request-rate");
  assert_ends(BEAMLINE("diff", OUT, OUT, "--fail-on", "request-p99:shop.order:10%", "--fail-on",
                       "request-p99:stock:10%"),
              0, "");
  assert_ends(BEAMLINE("diff", OUT, OUT, "--fail-on", "request-p99:GET /none:10%"), 1, "cannot be compared");
}

int main(int argc, char **argv) {
  static const Way ways[] = {{"system", "--backend nif"},
                             {"system", "--backend bifs"},
                             {"system", "--mode sample"},
                             {"29", "--backend nif"},
                             {"29", "--backend bifs"}};
  static const struct {
    const char *name;
    GTestDataFunc run;
  } cases[] = {{"libraries", test_libraries},
               {"names", test_names_are_bounded},
               {"odd", test_odd_spans},
               {"functions", test_functions},
               {"probes", test_probes}};
  test_init(&argc, &argv);
  for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
    for (const Way *way = ways; way < ways + G_N_ELEMENTS(ways); way++) {
      g_autofree char *path =
          g_strdup_printf("/spans/%s/%s/%s", cases[i].name, way->release, strchr(way->options, ' ') + 1);
      g_test_add_data_func(path, way, cases[i].run);
    }
  }
  g_test_add_func("/spans/aspect-can-be-left-out", test_aspect_can_be_left_out);
  g_test_add_func("/spans/diff", test_diff_is_for_each_request);
  return g_test_run();
}
