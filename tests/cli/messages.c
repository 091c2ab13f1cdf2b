/* Pairing, latency and the graphs, on recordings whose construction gives the answers. */
#include "tests/support/program.h"
#include "tests/support/terms.h"

static char *dup_file(TestRun run, const char *name) {
  g_auto(TestRun) owned = run;
  g_assert_cmpint(owned.status, ==, 0);
  g_autoptr(GBytes) bytes = test_read(test_scratch(name));
  return g_strndup(g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes));
}

#define DOT(...) dup_file(BEAMLINE("export", __VA_ARGS__, "-o", "graph.dot"), "graph.dot")

static void test_every_call_has_its_reply(gconstpointer fixture) {
  const char *trace = test_fixture(fixture);
  g_autoptr(JsonNode) latency = REPORT("latency", trace);
  JsonObject *bump = test_row(latency, "label", "call bump");
  g_assert_cmpstr(json_object_get_string_member(bump, "name"), ==, "counter");
  g_assert_cmpint(test_figure(bump, "count"), ==, 200);
  g_assert_cmpint(test_figure(bump, "most_outstanding"), ==, 20);
  g_autoptr(JsonNode) summary = REPORT("summary", trace);
  g_assert_cmpint(test_figure(json_node_get_object(summary), "paired_messages"), ==, 402);
  g_assert_cmpint(test_figure(json_node_get_object(summary), "unpaired_sends"), ==, 0);
  g_autoptr(JsonNode) messages = REPORT("messages", trace);
  g_autoptr(JsonNode) processes = REPORT("processes", trace);
  g_assert_cmpint(test_sum(messages, "count"), ==, test_sum(processes, "sent"));
  g_assert_cmpint(test_sum(messages, "bytes"), ==, test_sum(processes, "sent_bytes"));
}

/* Sent by pid twice, by name, by {Name,Node} and by alias; four more go nowhere. */
static void test_each_kind_of_destination(void) {
  g_autoptr(JsonNode) summary = REPORT("summary", test_fixture("signals_otp29.trc"));
  g_assert_cmpint(test_figure(json_node_get_object(summary), "paired_messages"), ==, 5);
  g_assert_cmpint(test_figure(json_node_get_object(summary), "unpaired_sends"), ==, 4);
}

static void test_elixir_calls(void) {
  g_autoptr(JsonNode) latency = REPORT("latency", test_fixture("elixir_otp25.trc.xz"));
  g_assert_cmpint(test_figure(test_row(latency, "label", "call put/1"), "count"), ==, 40);
}

static void test_thresholds_groups_and_focus(void) {
  const char *trace = test_fixture("bottleneck_otp29.trc.xz");
  g_autofree char *frequent = DOT("messages", trace, "--min-count", "2");
  assert_contains(frequent, "200 × 59 B");
  g_assert_null(strstr(frequent, "\"1 × "));
  g_autofree char *large = DOT("messages", trace, "--min-size", "100");
  assert_contains(large, "200 × 104 B");
  g_assert_null(strstr(large, "59 B"));
  g_autofree char *one = DOT("messages", trace, "--group", "process", "--process", "0.90.0");
  assert_contains(one, "10 × 59 B");
  assert_contains(one, "<0.90.0>");
  g_assert_null(strstr(one, "<0.91.0>"));
}

/* <0.10.0> has profile records only. */
static void test_active_time_is_not_called_running(void) {
  g_autofree char *dot = DOT("tree", test_fixture("bottleneck_otp29.trc.xz"));
  assert_contains(dot, "<0.10.0>\\n50.0 µs active\"");
  assert_contains(dot, "<0.89.0> · 18.2 ms\"");
}

static void test_names_come_out_intact(void) {
  const char *trace = test_write_trace(
      "names.trc",
      "{trace_ts,<12>,spawn,<13>,{m,f,[]},@1} {trace_ts,<12>,register,'a\\b',@2} "
      "{trace_ts,<13>,register,'倉庫',@3} {trace_ts,<12>,send,hi,<13>,@4} {trace_ts,<13>,'receive',hi,@5}");
  const char *const views[] = {"tree", "messages"};
  for (size_t i = 0; i < G_N_ELEMENTS(views); i++) {
    g_autofree char *dot = DOT(views[i], trace);
    assert_contains(dot, "\"a\\\\b\\n");
    assert_contains(dot, "\"倉庫\\n");
    assert_contains(dot, "<0.12.0>");
  }
}

static void test_each_view_in_each_format(void) {
  const char *const views[] = {"tree", "messages", "sequence"};
  const char *const files[][2] = {{"out.png", "\x89PNG"}, {"out.svg", "<?xml"}, {"out.pdf", "%PDF"}};
  for (size_t view = 0; view < G_N_ELEMENTS(views); view++) {
    for (size_t i = 0; i < G_N_ELEMENTS(files); i++) {
      g_autofree char *content =
          dup_file(BEAMLINE("export", views[view], test_fixture("elixir_otp25.trc.xz"), "-o", files[i][0]),
                   files[i][0]);
      g_assert_true(g_str_has_prefix(content, files[i][1]));
    }
  }
  g_auto(TestRun) run = BEAMLINE("export", "sequence", test_fixture("elixir_otp25.trc.xz"), "-o", "out.dot");
  g_assert_cmpint(run.status, >, 0);
  g_assert_false(g_file_test(test_scratch("out.dot"), G_FILE_TEST_EXISTS));
}

int main(int argc, char **argv) {
  test_init(&argc, &argv);
  g_test_add_data_func("/messages/calls/25", "bottleneck_otp25.trc.xz", test_every_call_has_its_reply);
  g_test_add_data_func("/messages/calls/29", "bottleneck_otp29.trc.xz", test_every_call_has_its_reply);
  g_test_add_func("/messages/calls/elixir", test_elixir_calls);
  g_test_add_func("/messages/each-kind-of-destination", test_each_kind_of_destination);
  g_test_add_func("/messages/thresholds-groups-and-focus", test_thresholds_groups_and_focus);
  g_test_add_func("/messages/active-time-is-not-called-running", test_active_time_is_not_called_running);
  g_test_add_func("/messages/names-come-out-intact", test_names_come_out_intact);
  g_test_add_func("/messages/each-view-in-each-format", test_each_view_in_each_format);
  return g_test_run();
}
