/* Every fixture through the command line, against figures that were counted independently. */
#include "core/model/definitions.h"
#include "tests/support/program.h"

static void check_value(JsonObject *row, const char *key, JsonNode *expected) {
  if (JSON_NODE_HOLDS_NULL(expected)) {
    g_assert_true(json_object_get_null_member(row, key));
  } else if (json_node_get_value_type(expected) == G_TYPE_STRING) {
    g_assert_cmpstr(json_object_get_string_member(row, key), ==, json_node_get_string(expected));
  } else {
    /* The other reader gives 0 for what a recording does not hold. */
    g_assert_cmpint(MAX(test_figure(row, key), 0), ==, json_node_get_int(expected));
  }
}

static void check_processes(JsonNode *rows, JsonObject *expected) {
  guint matched = 0;
  for (guint i = 0; i < test_count(rows); i++) {
    JsonObject *row = json_array_get_object_element(json_node_get_array(rows), i);
    JsonObject *of_node = json_object_get_object_member(expected, json_object_get_string_member(row, "node"));
    JsonObjectIter figures;
    const char *key = NULL;
    JsonNode *value = NULL;
    json_object_iter_init(&figures,
                          json_object_get_object_member(of_node, json_object_get_string_member(row, "pid")));
    while (json_object_iter_next(&figures, &key, &value))
      check_value(row, key, value);
    matched++;
  }
  g_autoptr(GList) nodes = json_object_get_values(expected);
  for (const GList *node = nodes; node; node = node->next)
    matched -= json_object_get_size(json_node_get_object(node->data));
  g_assert_cmpuint(matched, ==, 0);
}

static void check_summary(JsonObject *summary, JsonObject *expected) {
  static const char *const keys[] = {"records", "ports", "duration_ns"};
  for (size_t i = 0; i < G_N_ELEMENTS(keys); i++)
    if (json_object_has_member(expected, keys[i]))
      check_value(summary, keys[i], json_object_get_member(expected, keys[i]));
  JsonNode *warnings = json_object_get_member(summary, "warnings");
  JsonArray *codes = json_object_get_array_member(expected, "warnings");
  g_assert_cmpuint(test_count(warnings), ==, json_array_get_length(codes));
  for (guint i = 0; i < json_array_get_length(codes); i++)
    g_assert_cmpint(test_figure(test_row(warnings, "code", json_array_get_string_element(codes, i)), "count"),
                    >, 0);
}

static void check_halves_add_up(const char *input, JsonNode *whole, int64_t duration_ns) {
  static const char *const keys[] = {"running_ns", "runnable_ns", "waiting_ns",    "gc_ns",
                                     "migrations", "sent",        "received_bytes"};
  g_autofree char *middle = g_strdup_printf("%" G_GINT64_FORMAT "ns", duration_ns / 2);
  g_autoptr(JsonNode) first = REPORT("processes", input, "--to", middle);
  g_autoptr(JsonNode) second = REPORT("processes", input, "--from", middle);
  for (size_t i = 0; i < G_N_ELEMENTS(keys); i++)
    g_assert_cmpint(test_sum(first, keys[i]) + test_sum(second, keys[i]), ==, test_sum(whole, keys[i]));
}

/* The own times are fprof's. */
static void check_functions(const char *input, JsonObject *expected) {
  g_autoptr(JsonNode) functions = REPORT("functions", input);
  for (const char *const *key = (const char *[]){"calls", "own_ns", NULL}; *key; key++) {
    JsonObject *figures =
        json_object_has_member(expected, *key) ? json_object_get_object_member(expected, *key) : NULL;
    g_autoptr(GList) names = figures ? json_object_get_members(figures) : NULL;
    for (const GList *name = names; name; name = name->next) {
      g_autofree char *shown = g_strdup(bl_atom_as_shown(name->data));
      if (strlen(shown) < strlen(name->data))
        *strchr(shown, ':') = '.';
      g_assert_cmpint(test_figure(test_row(functions, "name", shown), *key), ==,
                      test_figure(figures, name->data));
    }
  }
}

static void test_fixture_figures(gconstpointer name) {
  g_autofree char *packed = g_strconcat(name, ".xz", NULL);
  g_autofree char *json = g_strconcat("expected/", name, ".json", NULL);
  const char *input = test_fixture(g_file_test(test_fixture(name), G_FILE_TEST_EXISTS) ? name : packed);
  g_autoptr(JsonParser) parser = json_parser_new();
  g_assert_true(json_parser_load_from_file(parser, test_fixture(json), NULL));
  JsonObject *expected = json_node_get_object(json_parser_get_root(parser));
  g_autoptr(JsonNode) summary = REPORT("summary", input);
  g_autoptr(JsonNode) processes = REPORT("processes", input);
  check_summary(json_node_get_object(summary), expected);
  check_processes(processes, json_object_get_object_member(expected, "processes"));
  if (json_object_has_member(expected, "calls"))
    check_functions(input, expected);
  int64_t duration_ns = test_figure(json_node_get_object(summary), "duration_ns");
  if (duration_ns > 0)
    check_halves_add_up(input, processes, duration_ns);
}

static void test_other_tables(void) {
  const char *input = test_fixture("bottleneck_otp25.trc.xz");
  g_autoptr(JsonNode) states = REPORT("states", input, "--process", "counter");
  g_autoptr(JsonNode) waits = REPORT("waits", input, "--process", "0.87.0");
  g_autoptr(JsonNode) migrations = REPORT("migrations", input, "--process", "<0.86.0>");
  g_autoptr(JsonNode) clients =
      REPORT("processes", input, "--process", "wl:client/1", "--process", "counter");
  g_autoptr(JsonNode) schedulers = REPORT("schedulers", input);
  g_autoptr(JsonNode) everyone = REPORT("processes", input);
  g_autoptr(JsonNode) ports = REPORT("ports", test_fixture("ports_otp25.trc.xz"));
  g_assert_cmpint(test_sum(states, "duration_ns"), ==, 8448000);
  g_assert_cmpint(test_figure(test_row(waits, "function", "gen:do_call/4"), "mean_ns"), ==, 377800);
  g_assert_cmpuint(test_count(migrations), ==, 2);
  g_assert_cmpuint(test_count(clients), ==, 21);
  g_assert_cmpuint(test_count(schedulers), ==, 4);
  g_assert_cmpint(test_sum(schedulers, "running_ns"), ==, test_sum(everyone, "running_ns"));
  g_assert_cmpstr(json_object_get_string_member(test_row(ports, "driver", "/bin/sh"), "owner"), ==,
                  "<0.86.0>");
}

int main(int argc, char **argv) {
  test_init(&argc, &argv);
  g_autofree char *listing = test_list(test_fixture("expected"));
  g_auto(GStrv) names = g_strsplit(listing, " ", -1);
  g_assert_cmpuint(g_strv_length(names), >, 0);
  for (char **name = names; *name; name++) {
    *strrchr(*name, '.') = '\0';
    g_autofree char *path = g_strconcat("/figures/", *name, NULL);
    g_test_add_data_func(path, *name, test_fixture_figures);
  }
  g_test_add_func("/figures/other-tables", test_other_tables);
  return g_test_run();
}
