/* Runs the commands of each guide in docs/guides, on a service that has the guide's fault. */
#include "tests/support/container.h"
#include "tests/support/storefront.h"

#include <glib/gstdio.h>

typedef struct {
  const char *name;
  const char *fault;
  const char *answer; /* a part of what its commands print */
} Guide;

static const Guide guides[] = {
    {"slow-endpoint", "slow_route", "in storefront:refresh_prices/0"},
    {"high-cpu", "hot_function", "lists:keyfind/3 in storefront:find_product/1 took"},
    {"growing-memory", "leak", "Memory keeps growing in the binaries of audit_log"},
    {"does-not-scale", "bottleneck", "is a serial bottleneck"},
};

static void write_program(const char *name, const char *line) {
  g_autofree char *script = g_strconcat("#!/bin/sh\n", line, "\n", NULL);
  g_assert_cmpint(g_chmod(test_write(name, script, strlen(script)), 0700), ==, 0);
}

/* As they stand, but for shorter recordings. A gate may stop them with its own exit code. */
static TestRun run_commands(const char *guide) {
  g_autofree char *name = g_strdup_printf("docs/guides/%s.md", guide);
  g_auto(TestRun) commands = RUN("sed", "-n", "/^```sh/,/^```$/{/^```/!{s/ 30s/ 3s/;p}}", test_source(name));
  g_autofree char *folder = g_path_get_dirname(test_beamline());
  g_autofree char *path = g_strdup_printf("PATH=%s:%s:%s", test_scratch(""), folder, g_getenv("PATH"));
  assert_contains(commands.out, "beamline record");
  return RUN("env", path, "sh", "-e", "-c", commands.out);
}

static void assert_answers(const char *guide, const char *answer) {
  g_auto(TestRun) run = run_commands(guide);
  if (run.status != 0)
    g_error("%s ended with %d: %s", guide, run.status, run.err);
  assert_contains(run.out, answer);
}

static void test_guide(gconstpointer data) {
  const Guide *guide = data;
  g_autoptr(TestStorefront) storefront =
      test_prepare_vm("system") && test_has_two_free_cores() ? test_storefront_open(guide->fault) : NULL;
  if (storefront)
    assert_answers(guide->name, guide->answer);
}

static void test_production(void) {
  if (!test_has_containers() || !test_prepare_vm("system"))
    return;
  g_autoptr(GSubprocess) container = test_container_start_cluster("shop", 1);
  g_autofree char *line = g_strdup_printf("shift; exec %s \"$@\"", test_container_get_gateway());
  write_program("ssh", line);
  assert_answers("production", "shop1@127.0.0.1");
  g_subprocess_force_exit(container);
}

/* The work is a wait, so that its length does not follow the machine's speed. */
static void test_gate(void) {
  const char *erl = test_prepare_vm("system");
  if (!erl || !test_has_two_free_cores())
    return;
  static const char *const steps[] = {"2000", "1500", "6000"};
  for (size_t i = 0; i < G_N_ELEMENTS(steps); i++) {
    g_autofree char *line =
        g_strdup_printf("exec %s -noshell -eval 'timer:sleep(%s), halt().'", erl, steps[i]);
    write_program("mix", line);
    g_remove(test_scratch("new.beamline"));
    if (i == 0) {
      assert_ends(BEAMLINE("record", "-o", "baseline.beamline", "--", test_scratch("mix")), 0, "saved");
      continue;
    }
    assert_ends(run_commands("ci-gate"), i == 1 ? 0 : 3, i == 1 ? "saved" : "duration");
    g_assert_true(g_file_test(test_scratch("report.html"), G_FILE_TEST_EXISTS));
  }
}

static void test_the_page_of_options_is_the_programs_help(void) {
  g_auto(TestRun) run = RUN(test_source("tests/manual/options"), test_beamline());
  g_autofree char *page = NULL;
  g_assert_true(g_file_get_contents(test_source("docs/reference/options.md"), &page, NULL, NULL));
  g_assert_cmpstr(page, ==, run.out);
}

int main(int argc, char **argv) {
  test_init(&argc, &argv);
  for (size_t i = 0; i < G_N_ELEMENTS(guides); i++) {
    g_autofree char *path = g_strconcat("/guides/", guides[i].name, NULL);
    g_test_add_data_func(path, &guides[i], test_guide);
  }
  g_test_add_func("/guides/production", test_production);
  g_test_add_func("/guides/ci-gate", test_gate);
  g_test_add_func("/guides/options", test_the_page_of_options_is_the_programs_help);
  return g_test_run();
}
