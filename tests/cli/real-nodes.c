/* Real nodes on loopback, with an epmd of their own; and ttb's recordings of others. */
#include "tests/support/nodes.h"

#define FIRST "first@127.0.0.1"
#define MIDDLE "middle@127.0.0.1"
#define LAST "last@127.0.0.1"

static int64_t figure_of_node(JsonNode *nodes, const char *name, const char *key) {
  return json_object_get_int_member(test_row(nodes, "node", name), key);
}

static void record(const char *erl, const char *scenario) {
  test_start_epmd();
  assert_recorded(RUN(erl, "-noshell", "-pa", ".", "-name", FIRST, "-setcookie", TEST_COOKIE, "-kernel",
                      "inet_dist_use_interface", "{127,0,0,1}", "-run", "cluster", "main", scenario,
                      scenario));
}

static char *dup_groups(const char *node, const char *from, const char *to) {
  g_autoptr(JsonNode) nodes = REPORT("nodes", "chain", "--from", from, "--to", to);
  return json_to_string(json_object_get_member(test_row(nodes, "node", node), "groups"), FALSE);
}

static void test_chain(gconstpointer release) {
  const char *erl = test_prepare_vm(release);
  if (!erl)
    return;
  record(erl, "chain");
  g_autoptr(JsonNode) traffic = REPORT("traffic", "chain");
  g_assert_cmpuint(test_count(traffic), ==, 4);
  g_assert_cmpint(test_figure(test_row(traffic, "to", LAST), "count"), ==, 40);
  g_assert_cmpint(test_figure(test_row(traffic, "from", LAST), "count"), ==, 40);
  g_autoptr(JsonNode) summary = REPORT("summary", "chain");
  g_assert_cmpint(test_figure(json_node_get_object(summary), "paired_messages"), >=, 160);
  g_autoptr(JsonNode) calls = REPORT("requests", "chain");
  g_assert_cmpint(test_figure(test_row(calls, "name", "relay: call order/1"), "count"), ==, 40);
  g_assert_cmpint(test_figure(test_row(calls, "name", "relay: call reserve/1"), "count"), ==, 40);
  g_autoptr(JsonNode) nodes = REPORT("nodes", "chain");
  g_assert_cmpint(figure_of_node(nodes, MIDDLE, "clock_offset_ns"), ==, 0);
  g_assert_cmpstr(json_object_get_string_member(test_row(nodes, "node", LAST), "clock_fit"), ==, "both_ways");
  g_assert_cmpint(figure_of_node(nodes, LAST, "clock_error_ns"), >, 0);

  g_autofree char *end =
      g_strdup_printf("%" G_GINT64_FORMAT "ns", test_figure(json_node_get_object(summary), "duration_ns"));
  g_autofree char *ever = dup_groups(MIDDLE, "0", end);
  g_autofree char *at_last = dup_groups(FIRST, end, end);
  g_assert_cmpstr(ever, ==, "[\"front\",\"back\"]");
  g_assert_cmpstr(at_last, ==, "[\"back\"]");

  g_autoptr(JsonNode) processes = REPORT("processes", "chain");
  JsonObject *child = test_row(processes, "entry", "timer:sleep/1");
  g_assert_cmpstr(json_object_get_string_member(child, "node"), ==, MIDDLE);
  g_assert_cmpstr(json_object_get_string_member(child, "parent_node"), ==, FIRST);
  g_assert_cmpstr(json_object_get_string_member(child, "parent"), ==,
                  json_object_get_string_member(test_row(processes, "name", "parent"), "pid"));
  g_auto(TestRun) graph = BEAMLINE("export", "messages", "chain", "-o", "graph.dot");
  g_autoptr(GBytes) dot = test_read(test_scratch("graph.dot"));
  g_autofree char *text = g_strndup(g_bytes_get_data(dot, NULL), g_bytes_get_size(dot));
  g_auto(GStrv) arrows = g_strsplit(text, "40 × ", -1);
  g_assert_cmpuint(g_strv_length(arrows), ==, 5);
}

static void test_releases_pair(gconstpointer release) {
  const char *other = test_prepare_vm(release);
  if (!other)
    return;
  g_setenv("OTHER_ERL", other, TRUE);
  record(test_prepare_vm("system"), "releases");
  g_autoptr(JsonNode) summary = REPORT("summary", "releases");
  g_assert_cmpint(test_figure(json_node_get_object(summary), "paired_messages"), >=, 80);
  g_autoptr(JsonNode) calls = REPORT("latency", "releases");
  g_assert_cmpint(test_sum(calls, "count"), ==, 40);
}

static void test_ttb_traffic(void) {
  g_autoptr(JsonNode) traffic = REPORT("traffic", test_fixture("ttb_otp25"));
  g_assert_cmpint(test_figure(test_row(traffic, "to", "b@127.0.0.1"), "bytes"), ==, 3550);
  g_assert_cmpint(test_figure(test_row(traffic, "from", "c@127.0.0.1"), "bytes"), ==, 1975);
  g_autoptr(JsonNode) early = REPORT("traffic", test_fixture("ttb_otp25"), "--to", "3ms");
  g_autoptr(JsonNode) late = REPORT("traffic", test_fixture("ttb_otp25"), "--from", "3ms");
  g_assert_cmpint(test_sum(early, "count") + test_sum(late, "count"), ==, 200);
}

/* Its fastest round trip to b takes 41 µs. */
static void test_skewed_ttb_is_aligned_and_can_be_overridden(void) {
  const char *erl = test_prepare_module("system", "skew");
  if (!erl)
    return;
  g_auto(TestRun) copy = RUN("cp", "-r", test_fixture("ttb_otp25"), "ttb");
  assert_recorded(ERL(erl, "skew", "main", "ttb/b@127.0.0.1-ttb", "7"));
  g_auto(TestRun) import = BEAMLINE("import", "ttb", "-o", "ttb.beamline");
  g_autoptr(JsonNode) nodes = REPORT("nodes", "ttb.beamline");
  g_assert_cmpint(ABS(figure_of_node(nodes, "b@127.0.0.1", "clock_offset_ns") + 7 * BL_SECOND_NS), <=,
                  figure_of_node(nodes, "b@127.0.0.1", "clock_error_ns"));
  g_assert_cmpint(figure_of_node(nodes, "b@127.0.0.1", "clock_error_ns"), <=, 41000);
  g_assert_cmpint(figure_of_node(nodes, "c@127.0.0.1", "clock_offset_ns"), ==, 0);

  g_auto(TestRun) give =
      BEAMLINE("import", "ttb.beamline", "--clock-offset", "b=-2s", "-o", "given.beamline");
  g_autoptr(JsonNode) given = REPORT("nodes", "given.beamline");
  g_autoptr(JsonNode) summary = REPORT("summary", "given.beamline");
  g_autoptr(JsonNode) restored = REPORT("nodes", "given.beamline", "--clock-offset", "b@127.0.0.1=auto");
  g_assert_cmpint(figure_of_node(given, "b@127.0.0.1", "clock_offset_ns"), ==, -2 * BL_SECOND_NS);
  g_assert_cmpint(test_figure(json_node_get_object(summary), "duration_ns") / BL_SECOND_NS, ==, 5);
  g_assert_true(json_node_equal(nodes, restored));
  g_auto(TestRun) wrong = BEAMLINE("report", "nodes", "ttb.beamline", "--clock-offset", "d=1s");
  g_assert_cmpint(wrong.status, ==, 1);
  assert_contains(wrong.err, "no recorded node or log “d”");
}

int main(int argc, char **argv) {
  test_init(&argc, &argv);
  /* OTP 18 has no `spawned` record, so it cannot name a remote parent. */
  for (const char *const *release = (const char *const[]){"system", "19", "27", "29", NULL}; *release;
       release++) {
    g_autofree char *path = g_strconcat("/real-nodes/chain/", *release, NULL);
    g_test_add_data_func(path, *release, test_chain);
  }
  g_test_add_data_func("/real-nodes/releases-pair/29", "29", test_releases_pair);
  g_test_add_func("/real-nodes/ttb-traffic", test_ttb_traffic);
  g_test_add_func("/real-nodes/skewed-ttb", test_skewed_ttb_is_aligned_and_can_be_overridden);
  return g_test_run();
}
