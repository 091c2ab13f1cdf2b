/* What the release of format 3 printed for a workspace that it saved. A later one may only add to it. */
#include "tests/support/program.h"

static void assert_holds(JsonNode *now, JsonNode *then) {
  g_assert_nonnull(now);
  g_assert_cmpint(json_node_get_node_type(now), ==, json_node_get_node_type(then));
  if (JSON_NODE_HOLDS_ARRAY(then)) {
    g_assert_cmpuint(test_count(now), ==, test_count(then));
    for (guint i = 0; i < test_count(then); i++)
      assert_holds(json_array_get_element(json_node_get_array(now), i),
                   json_array_get_element(json_node_get_array(then), i));
  } else if (JSON_NODE_HOLDS_OBJECT(then)) {
    g_autoptr(GList) keys = json_object_get_members(json_node_get_object(then));
    for (const GList *key = keys; key; key = key->next)
      assert_holds(json_object_get_member(json_node_get_object(now), key->data),
                   json_object_get_member(json_node_get_object(then), key->data));
  } else {
    g_autofree char *is = json_to_string(now, FALSE);
    g_autofree char *was = json_to_string(then, FALSE);
    g_assert_cmpstr(is, ==, was);
  }
}

/* Each is {"arguments": […], "status": N, "output": JSON or null}. */
static void test_commands(void) {
  assert_ends(RUN("sh", "-c", "cp \"$0\" . && chmod u+w format-3.beamline",
                  test_fixture("workspaces/format-3.beamline")),
              0, "");
  g_auto(TestRun) text = RUN("xz", "-dc", test_fixture("workspaces/format-3.json.xz"));
  g_autoptr(JsonNode) commands = json_from_string(text.out, NULL);
  g_assert_cmpuint(test_count(commands), >, 40);
  for (guint i = 0; i < test_count(commands); i++) {
    JsonObject *command = test_nth(commands, i);
    JsonArray *words = json_object_get_array_member(command, "arguments");
    g_autofree const char **arguments = g_new0(const char *, json_array_get_length(words) + 2);
    arguments[0] = test_beamline();
    for (guint word = 0; word < json_array_get_length(words); word++)
      arguments[word + 1] = json_array_get_string_element(words, word);
    g_autofree char *line = g_strjoinv(" ", (char **)arguments + 1);
    g_test_message("%s", line);
    g_auto(TestRun) run = test_run(arguments, NULL);
    g_assert_cmpint(run.status, ==, test_figure(command, "status"));
    JsonNode *then = json_object_get_member(command, "output");
    g_autoptr(JsonNode) now =
        JSON_NODE_HOLDS_NULL(then) ? json_node_new(JSON_NODE_NULL) : json_from_string(run.out, NULL);
    assert_holds(now, then);
  }
}

/* Known from its workload, and not from any release. */
static void test_figures(void) {
  const char *saved = test_fixture("workspaces/format-3.beamline");
  g_autoptr(JsonNode) traffic = REPORT("traffic", saved);
  g_assert_cmpint(test_figure(test_row(traffic, "from", "b@127.0.0.1"), "count"), ==, 30);
  g_autoptr(JsonNode) functions = REPORT("functions", saved);
  g_assert_cmpint(test_figure(test_row(functions, "name", "recorded:fib/1"), "calls"), ==, 177);
  g_autoptr(JsonNode) top = REPORT("top", saved);
  g_assert_cmpint(test_figure(test_row(top, "name", "stuck"), "mailbox"), ==, 12);
}

static void assert_same_tables(const char *saved, const char *const *traces) {
  for (const char *const *table = (const char *[]){"summary", "processes", "states", "waits", "schedulers",
                                                   "messages", "latency", "nodes", "counters", NULL};
       *table; table++) {
    g_test_message("%s", *table);
    g_autoptr(JsonNode) old = REPORT(*table, saved);
    g_autoptr(JsonNode) fresh =
        test_json((const char *[]){test_beamline(), "report", *table, "--json", traces[0], traces[1], NULL});
    g_assert_true(json_node_equal(old, fresh));
  }
}

/* What the release saved of a trace gives what that trace gives today, causes included. */
static void test_migration_equals_import(void) {
  assert_same_tables(test_fixture("workspaces/format-3-bottleneck.beamline"),
                     (const char *[]){test_fixture("bottleneck_otp25.trc.xz"), NULL});
  assert_same_tables(test_fixture("workspaces/format-3-ttb.beamline"),
                     (const char *[]){test_fixture("ttb_otp25"), test_fixture("fprof_otp25.trace.xz")});
}

/* Sixteen processes spun on two schedulers, and the release drew those in the queues as waiting. */
static void test_migration_finds_preemptions(void) {
  const char *saved = test_fixture("workspaces/format-3-spinners.beamline");
  g_auto(TestRun) before = RUN("sha256sum", saved);
  assert_ends(BEAMLINE("import", saved, "-o", "new.beamline"), 0, "");
  for (const char *const *path = (const char *[]){saved, "new.beamline", NULL}; *path; path++) {
    g_autoptr(JsonNode) summary = REPORT("summary", *path);
    g_assert_cmpfloat(json_object_get_double_member(json_node_get_object(summary), "mean_runnable"), >, 10);
  }
  g_auto(TestRun) after = RUN("sha256sum", saved);
  g_assert_cmpstr(before.out, ==, after.out);
}

int main(int argc, char **argv) {
  test_init(&argc, &argv);
  g_test_add_func("/released/format-3/commands", test_commands);
  g_test_add_func("/released/format-3/figures", test_figures);
  g_test_add_func("/released/format-3/migration-equals-import", test_migration_equals_import);
  g_test_add_func("/released/format-3/migration-finds-preemptions", test_migration_finds_preemptions);
  return g_test_run();
}
