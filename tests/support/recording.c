#include "tests/support/recording.h"

#include <stdio.h>

GSubprocess *start_recording(const char *const *arguments) {
  g_autoptr(GSubprocessLauncher) launcher = test_launcher(G_SUBPROCESS_FLAGS_STDERR_PIPE);
  remove(test_scratch(OUT));
  return test_spawn(launcher, arguments);
}

TestRun record_call(const char *erl, const char *options, const char *call) {
  g_autofree char *line = g_strdup_printf("%s record -f -o " OUT " %s%s-- %s -noshell +S 2:2 -pa . -run %s",
                                          test_beamline(), options, *options ? " " : "", erl, call);
  g_auto(GStrv) arguments = g_strsplit(line, " ", -1);
  TestRun run = test_run((const char *const *)arguments, NULL);
  if (run.status != 0)
    g_error("exit %d: %s%s", run.status, run.out, run.err);
  return run;
}

double query_number(const char *sql) {
  g_autoptr(JsonNode) rows = test_json((const char *[]){test_beamline(), "query", OUT, sql, "--json", NULL});
  g_autoptr(GList) values = json_object_get_values(test_nth(rows, 0));
  return JSON_NODE_HOLDS_NULL((JsonNode *)values->data) ? 0 : json_node_get_double(values->data);
}

static const char *find_message(JsonNode *rows, const char *key, const char *value) {
  for (guint i = 0; i < test_count(rows); i++)
    if (g_str_equal(test_text(test_nth(rows, i), key), value))
      return g_intern_string(test_text(test_nth(rows, i), "message"));
  return NULL;
}

const char *find_warning(const char *code) {
  g_autoptr(JsonNode) summary = REPORT("summary", OUT);
  return find_message(json_object_get_member(json_node_get_object(summary), "warnings"), "code", code);
}

const char *find_finding(const char *path, const char *kind) {
  g_auto(TestRun) run = BEAMLINE("report", "findings", path, "--json");
  g_autoptr(JsonNode) findings = json_from_string(run.out, NULL);
  return find_message(findings, "kind", kind);
}

void add_on_releases(const char *path, const char *const *releases, GTestDataFunc run) {
  for (; *releases; releases++) {
    g_autofree char *whole = g_strconcat(path, "/", *releases, NULL);
    g_test_add_data_func(whole, *releases, run);
  }
}

char *await_success(GSubprocess *process) {
  char *err = NULL;
  g_subprocess_communicate_utf8(process, NULL, NULL, NULL, &err, NULL);
  g_assert_cmpstr(g_subprocess_get_successful(process) ? "" : err, ==, "");
  return err;
}

void await_tracing(TestNode *node) {
  test_node_await(node, "subject:is_traced()", "true");
  test_node_ask(node, "timer:sleep(300)");
}

void await_clean(TestNode *node) {
  test_node_await(node, "subject:dirt()", "[]");
}

char *dup_serious_kinds(JsonNode *findings) {
  GString *kinds = g_string_new(NULL);
  for (guint i = 0; i < test_count(findings); i++)
    if (!g_str_equal(test_text(test_nth(findings, i), "severity"), "info"))
      g_string_append_printf(kinds, "%s%s", kinds->len ? " " : "", test_text(test_nth(findings, i), "kind"));
  return g_string_free(kinds, FALSE);
}
