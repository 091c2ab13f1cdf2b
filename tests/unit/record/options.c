/* From what a user types to the plan and the agent's settings. */
#include "core/record/options/plan.h"
#include "tests/support/support.h"

#define LIST(...)                                                                                            \
  (char *[]) {                                                                                               \
    __VA_ARGS__, NULL                                                                                        \
  }
#define COMMAND .command = LIST("erl")

static char *dup_outcome(BlRecordOptions options) {
  g_autoptr(GError) error = NULL;
  g_autoptr(BlRecordPlan) plan = bl_record_plan_new(&options, &error);
  return g_strdup(plan ? plan->settings->str : error->message);
}

static void test_settings_and_refusals(void) {
  const struct {
    BlRecordOptions options;
    const char *part;
  } cases[] = {
      {{COMMAND}, "mode => trace"},
      {{COMMAND}, "duration => 600000, delay => 0, interval => 100,"},
      {{COMMAND, .duration = "2min", .delay = "1.5s"}, "duration => 120000, delay => 1500,"},
      {{COMMAND, .max_size = "2MB", .max_memory = "64MiB"},
       "max_size => 2000000, max_rate => 10000000, max_memory => 67108864"},
      {{COMMAND, .with = LIST("Top"), .without = LIST("messages,gc", "ports")},
       "[states,schedulers,groups,samples,stacks,memory,labels,requests,top"},
      {{COMMAND, .calls = LIST("Shop.Cart.total/1")}, "{'Elixir\\x{2e}Shop\\x{2e}Cart','total',1}"},
      {{COMMAND, .processes = LIST("db")}, "selection => family"},
      {{COMMAND, .mode = "counters"}, "backend => bifs"},
      {{0}, "Name either nodes"},
      {{COMMAND, .mode = "fast"}, "--mode"},
      {{COMMAND, .with = LIST("runnable"), .mode = "sample"}, "--with runnable needs --mode trace"},
      {{COMMAND, .one_in = "10"}, "--one-in needs --calls"},
      {{COMMAND, .processes = LIST("db"), .takes_only_new = TRUE}, "only one of"},
      {{COMMAND, .triggers = LIST("mailbox>5")}, "--trigger needs --last"},
      {{COMMAND, .last = "25h"}, "from 1s to 24h"},
      {{COMMAND, .cookie_file = "cookie"}, "go with --node"},
      {{COMMAND, .uses_sudo = TRUE}, "--sudo goes with"},
  };
  for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
    g_autofree char *outcome = dup_outcome(cases[i].options);
    assert_contains(outcome, cases[i].part);
  }
}

/* A watch tells by the key whether a node's options have changed. */
static void test_each_is_copied_and_in_the_key(void) {
  g_autoptr(GHashTable) keys = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
  g_hash_table_add(keys, bl_record_options_dup_key(&(BlRecordOptions){0}));
  for (const BlRecordOption *option = bl_record_option_table; option->name; option++) {
    BlRecordOptions options = {0};
    gpointer member = bl_record_options_member(&options, option);
    if (option->type == BL_OPTION_SWITCH)
      *(gboolean *)member = TRUE;
    else
      *(gpointer *)member = option->type == BL_OPTION_TEXT ? (gpointer)g_strdup("x") : g_strdupv(LIST("x"));
    g_auto(BlRecordOptions) copy = bl_record_options_copy(&options);
    bl_record_options_clear(&options);
    g_assert_true(g_hash_table_add(keys, bl_record_options_dup_key(&copy)));
    g_assert_nonnull(option->help[g_str_equal(option->name, "follow") ? BL_FOR_LIVE : BL_FOR_RECORD]);
  }
}

int main(int argc, char **argv) {
  test_init(&argc, &argv);
  g_test_add_func("/options/settings-and-refusals", test_settings_and_refusals);
  g_test_add_func("/options/each-is-copied-and-in-the-key", test_each_is_copied_and_in_the_key);
  return g_test_run();
}
