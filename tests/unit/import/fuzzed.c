/* The fuzzer's seeds, and the inputs with which it found a fault. Under the sanitizers, those would end this.
 */
#include "tests/fuzz/targets.h"
#include "tests/support/support.h"

static void test_inputs(gconstpointer data) {
  const FuzzTarget *target = data;
  g_autofree char *folder = g_build_filename(test_source("tests/fuzz/inputs"), target->name, NULL);
  g_autofree char *list = test_list(folder);
  g_auto(GStrv) names = g_strsplit(list, " ", -1);
  guint seeds = 0;
  for (char **name = names; *name; name++) {
    g_autofree char *path = g_build_filename(folder, *name, NULL);
    g_autoptr(GBytes) input = test_read(path);
    g_test_message("%s", *name);
    bool is_of_use = fuzz_run(target, input, true, test_scratch(""));
    g_assert_true(is_of_use || !g_str_has_prefix(*name, "seed-"));
    seeds += g_str_has_prefix(*name, "seed-");
  }
  g_assert_cmpuint(seeds, >, 0);
}

int main(int argc, char **argv) {
  test_init(&argc, &argv);
  for (const FuzzTarget *target = fuzz_targets; target->name; target++) {
    g_autofree char *name = g_strconcat("/fuzzed/", target->name, NULL);
    g_test_add_data_func(name, target, test_inputs);
  }
  return g_test_run();
}
