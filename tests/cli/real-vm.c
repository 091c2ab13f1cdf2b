/* Fresh recordings from each Erlang VM at hand, against an oracle that runs in that VM. */
#include "tests/support/vm.h"

static void check_against_oracle(const char *erl, const char *trace, guint least_figures) {
  g_auto(TestRun) oracle = ERL(erl, "oracle", "main", trace);
  g_assert_cmpint(oracle.status, ==, 0);
  g_autoptr(JsonNode) summary = REPORT("summary", trace);
  g_autoptr(JsonNode) processes = REPORT("processes", trace);
  g_auto(GStrv) lines = g_strsplit(g_strchomp(oracle.out), "\n", -1);
  g_assert_cmpuint(g_strv_length(lines), >=, least_figures);
  for (char **line = lines; *line; line++) {
    g_auto(GStrv) words = g_strsplit(*line, " ", 3);
    JsonObject *row =
        g_str_equal(words[0], "all") ? json_node_get_object(summary) : test_row(processes, "pid", words[0]);
    g_autofree char *ours =
        g_strdup_printf("%s %s %" G_GINT64_FORMAT, words[0], words[1], MAX(test_figure(row, words[1]), 0));
    g_assert_cmpstr(ours, ==, *line);
  }
  g_assert_cmpuint(test_count(json_object_get_member(json_node_get_object(summary), "warnings")), ==, 0);
}

static void test_figures_equal_the_oracle(gconstpointer release) {
  const char *erl = test_prepare_vm(release);
  if (!erl)
    return;
  assert_recorded(ERL(erl, "scenario", "main", "checkout", "wall.trc", "12", "15", "9000"));
  check_against_oracle(erl, "wall.trc", 13 * 11);
  assert_recorded(ERL(erl, "scenario", "main", "checkout_monotonic", "monotonic.trc", "12", "15", "9000"));
  check_against_oracle(erl, "monotonic.trc", 13 * 11);
  g_autoptr(JsonNode) processes = REPORT("processes", "wall.trc");
  g_assert_cmpstr(json_object_get_string_member(test_row(processes, "name", "inventory"), "entry"), ==,
                  "shop:init/1");
  g_autoptr(JsonNode) latency = REPORT("latency", "wall.trc");
  g_assert_cmpint(test_figure(test_row(latency, "label", "call reserve/2"), "count"), ==, 180);
}

static void test_mixed_equals_the_oracle(gconstpointer release) {
  const char *erl = test_prepare_vm(release);
  if (!erl)
    return;
  assert_recorded(ERL(erl, "scenario", "main", "mixed", "mixed.trc", "30000"));
  check_against_oracle(erl, "mixed.trc", 300);
}

static void test_inference_ports_and_wrapping(gconstpointer release) {
  const char *erl = test_prepare_vm(release);
  if (!erl)
    return;
  assert_recorded(ERL(erl, "scenario", "main", "checkout_unprofiled", "plain.trc", "8", "10", "3000"));
  g_autoptr(JsonNode) processes = REPORT("processes", "plain.trc");
  g_assert_true(
      json_object_get_boolean_member(test_row(processes, "name", "inventory"), "runnable_inferred"));
  g_assert_cmpint(test_figure(test_row(processes, "name", "inventory"), "runnable_ns"), >, 0);

  assert_recorded(ERL(erl, "scenario", "main", "echo_ports", "ports.trc"));
  g_autoptr(JsonNode) ports = REPORT("ports", "ports.trc");
  g_assert_cmpint(test_figure(test_row(ports, "driver", "cat"), "active_ns"), >, 0);

  assert_recorded(ERL(erl, "scenario", "main", "ring_wrapped", test_scratch("set/ring"), "5", "300"));
  g_autoptr(JsonNode) summary = REPORT("summary", "set");
  g_assert_cmpint(test_figure(json_node_get_object(summary), "nodes"), ==, 1);
  g_assert_cmpint(test_figure(json_node_get_object(summary), "processes"), ==, 5);
}

static void assert_holds_no_secret(const char *workspace) {
  g_autoptr(GBytes) bytes = test_read(test_scratch(workspace));
  g_assert_null(memmem(g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes), "secret", 6));
}

static void test_huge_and_deep_messages(void) {
  const char *erl = test_prepare_vm("system");
  if (!erl)
    return;
  assert_recorded(ERL(erl, "scenario", "main", "monsters", "monsters.trc"));
  g_auto(TestRun) import = BEAMLINE("import", "monsters.trc", "-o", "monsters.beamline");
  g_assert_cmpstr(import.err, ==, "");
  g_autoptr(JsonNode) processes = REPORT("processes", "monsters.beamline");
  /* Each level of the list is a header and a tail, and a number of 2 or 5 bytes. */
  int64_t deep_bytes = 2 + 200000 * 6 + 255 * 2 + (200000 - 255) * 5;
  g_assert_cmpint(test_sum(processes, "sent_bytes"), ==, 40000006 + deep_bytes);
  assert_holds_no_secret("monsters.beamline");
}

static void test_odd_names_stay_text(void) {
  const char *erl = test_prepare_vm("system");
  if (!erl)
    return;
  assert_recorded(ERL(erl, "scenario", "main", "odd_names", "odd.trc"));
  g_auto(TestRun) import = BEAMLINE("import", "odd.trc", "-o", "odd.beamline");
  g_auto(TestRun) csv = BEAMLINE("report", "processes", "odd.beamline", "--csv");
  g_auto(TestRun) text = BEAMLINE("report", "processes", "odd.beamline");
  g_autoptr(JsonNode) processes = REPORT("processes", "odd.beamline");
  assert_contains(csv.out, ",'=1+1,");
  g_assert_null(strchr(text.out, '\033'));
  g_assert_cmpstr(json_object_get_string_member(test_row(processes, "name", "å"), "exit_reason"), ==,
                  "{failed,_,_}");
  assert_holds_no_secret("odd.beamline");
}

int main(int argc, char **argv) {
  test_init(&argc, &argv);
  for (size_t i = 0; test_releases[i]; i++) {
    g_autofree char *oracle = g_strdup_printf("/real-vm/%s/figures-equal-the-oracle", test_releases[i]);
    g_autofree char *others = g_strdup_printf("/real-vm/%s/inference-ports-and-wrapping", test_releases[i]);
    g_test_add_data_func(oracle, test_releases[i], test_figures_equal_the_oracle);
    g_autofree char *mixed = g_strdup_printf("/real-vm/%s/mixed-equals-the-oracle", test_releases[i]);
    /* OTP 18's own VM aborts when it traces calls with all the other flags. */
    if (!g_str_equal(test_releases[i], "18"))
      g_test_add_data_func(mixed, test_releases[i], test_mixed_equals_the_oracle);
    g_test_add_data_func(others, test_releases[i], test_inference_ports_and_wrapping);
  }
  g_test_add_func("/real-vm/system/huge-and-deep-messages", test_huge_and_deep_messages);
  g_test_add_func("/real-vm/system/odd-names-stay-text", test_odd_names_stay_text);
  return g_test_run();
}
