/* What the release of format 3 printed for a workspace that it saved. A later one may only add to it. */
#include "tests/support/program.h"

/* That release took time in a run queue for waiting. These keys stay, and their values are corrected. */
static const char *const corrected[] = {
    "mean_runnable", "mean_active", "runnable_ns", "runnable_inferred", "active_ns",       "waiting_ns",
    "other_ns",      "runnable",    "part",        "saturation",        "saturation_text", NULL};

static bool holds(JsonNode *now, JsonNode *then, bool has_same_values);

static bool object_holds(JsonObject *now, JsonObject *then, bool has_same_values) {
  g_autoptr(GList) keys = json_object_get_members(then);
  for (const GList *key = keys; key; key = key->next)
    if (!holds(json_object_get_member(now, key->data), json_object_get_member(then, key->data),
               has_same_values && !g_strv_contains(corrected, key->data)))
      return false;
  return true;
}

static bool holds(JsonNode *now, JsonNode *then, bool has_same_values) {
  if (!now || !has_same_values)
    return now != NULL;
  if (json_node_get_node_type(now) != json_node_get_node_type(then))
    return false;
  if (JSON_NODE_HOLDS_OBJECT(then))
    return object_holds(json_node_get_object(now), json_node_get_object(then), true);
  if (!JSON_NODE_HOLDS_ARRAY(then))
    return json_node_equal(now, then);
  bool is_same = test_count(now) == test_count(then);
  for (guint i = 0; is_same && i < test_count(then); i++)
    is_same = holds(json_array_get_element(json_node_get_array(now), i),
                    json_array_get_element(json_node_get_array(then), i), true);
  return is_same;
}

/* A gap may now be two spans, and runnable processes a further counter. A diff has more measures. All other
 * rows are still there. */
static void assert_rows_are_kept(JsonNode *now, JsonNode *then, bool is_cut_short) {
  guint next = 0;
  guint kept = 0;
  for (guint i = 0; i < test_count(then); i++) {
    JsonObject *row = test_nth(then, i);
    g_assert_true(object_holds(test_nth(now, 0), row, false));
    const char *state = json_object_get_string_member_with_default(row, "state", "");
    const char *name = json_object_has_member(row, "derived") ? test_text(row, "name") : "";
    if (g_str_equal(state, "waiting") || g_str_equal(state, "runnable") ||
        g_str_equal(name, "Processes runnable") || g_str_has_suffix(name, " (derived)"))
      continue;
    while (next < test_count(now) && !object_holds(test_nth(now, next), row, true))
      next++;
    g_assert_true(next < test_count(now) || (is_cut_short && kept > 5));
    kept++;
  }
}

static void assert_output_holds(const char *line, JsonNode *now, JsonNode *then) {
  if (strstr(line, "report waits"))
    g_assert_true(object_holds(test_nth(now, 0), test_nth(then, 0), false));
  else if (strstr(line, " states ") || g_str_has_prefix(line, "report counters") ||
           g_str_has_prefix(line, "diff "))
    assert_rows_are_kept(now, then, strstr(line, "LIMIT"));
  else
    g_assert_true(holds(now, then, true));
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
    g_autoptr(JsonNode) now = JSON_NODE_HOLDS_NULL(then) ? NULL : json_from_string(run.out, NULL);
    if (!JSON_NODE_HOLDS_NULL(then))
      assert_output_holds(line, now, then);
  }
}

/* Known from its workload, and not from any release. */
static void test_figures(void) {
  const char *saved = test_fixture("workspaces/format-3.beamline");
  g_autoptr(JsonNode) traffic = REPORT("traffic", saved);
  g_assert_cmpint(test_figure(test_row(traffic, "from", "b@127.0.0.1"), "count"), ==, 30);
  g_autoptr(JsonNode) functions = REPORT("functions", saved);
  g_assert_cmpint(test_figure(test_row(functions, "name", "recorded:fib/1"), "calls"), ==, 177);
  g_autoptr(JsonNode) processes = REPORT("processes", saved);
  g_autoptr(JsonNode) waits = REPORT("waits", saved);
  g_assert_cmpint(test_sum(waits, "total_ns"), ==, test_sum(processes, "waiting_ns"));
  /* The nodes were nearly idle for all of their 1.5 s. */
  g_assert_cmpint(test_sum(processes, "runnable_ns"), <, 20000000);
  g_autoptr(JsonNode) top = REPORT("top", saved);
  g_assert_cmpint(test_figure(test_row(top, "name", "stuck"), "mailbox"), ==, 12);
}

static void assert_same_tables(const char *saved, const char *trace) {
  for (const char *const *table = (const char *[]){"summary", "processes", "states", "waits", "schedulers",
                                                   "messages", "latency", "nodes", "counters", NULL};
       *table; table++) {
    g_test_message("%s", *table);
    g_autoptr(JsonNode) old = REPORT(*table, saved);
    g_autoptr(JsonNode) fresh = REPORT(*table, trace);
    g_assert_true(json_node_equal(old, fresh));
  }
}

/* What the release saved of a trace gives what that trace gives today, causes included. */
static void test_migration_equals_import(void) {
  assert_same_tables(test_fixture("workspaces/format-3-bottleneck.beamline"),
                     test_fixture("bottleneck_otp25.trc.xz"));
  assert_same_tables(test_fixture("workspaces/format-3-dirty.beamline"), test_fixture("dirty_otp25.trc.xz"));
}

/* Sixteen processes spun on two schedulers, and the release drew those in the queues as waiting. */
static void test_migration_finds_preemptions(void) {
  const char *saved = test_fixture("workspaces/format-3-spinners.beamline");
  g_auto(TestRun) before = RUN("sha256sum", saved);
  assert_ends(BEAMLINE("import", saved, "-o", "new.beamline"), 0, "");
  for (const char *const *path = (const char *[]){saved, "new.beamline", NULL}; *path; path++) {
    g_autoptr(JsonNode) summary = REPORT("summary", *path);
    g_assert_cmpfloat(json_object_get_double_member(json_node_get_object(summary), "mean_runnable"), >, 9);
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
