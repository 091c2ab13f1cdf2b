#include "core/base/stage.h"
#include "core/base/error.h"
#include "tests/support/support.h"

static bool append_until_bad(gpointer item, gpointer text, GError **error) {
  if (g_str_equal(item, "bad"))
    return bl_fail(error, BL_ERROR_OUTPUT, "full");
  g_string_append(text, item);
  return true;
}

static void test_keeps_order_and_stops_at_a_failure(void) {
  const char *const items[] = {"a", "b", "c", "d", "e", "f", "g", "bad"};
  g_autoptr(GString) text = g_string_new(NULL);
  g_autoptr(GError) error = NULL;
  BlStage *stage = bl_stage_new("test", append_until_bad, g_free, text);
  for (size_t i = 0; i < G_N_ELEMENTS(items); i++)
    bl_stage_push(stage, g_strdup(items[i]));
  /* More than its queue holds. */
  for (int i = 0; i < 100; i++)
    bl_stage_push(stage, g_strdup("late"));
  g_assert_false(bl_stage_drain(stage, &error));
  bl_stage_free(stage);
  g_assert_cmpstr(error->message, ==, "full");
  g_assert_cmpstr(text->str, ==, "abcdefg");
}

int main(int argc, char **argv) {
  test_init(&argc, &argv);
  g_test_add_func("/stage/keeps-order-and-stops-at-a-failure", test_keeps_order_and_stops_at_a_failure);
  return g_test_run();
}
