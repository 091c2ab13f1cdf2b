#include "core/base/id-set.h"
#include "tests/support/support.h"

static void test_agrees_with_an_array(void) {
  enum { LIMIT = 700 };
  bool plain[LIMIT] = {false};
  g_autoptr(GRand) random = g_rand_new_with_seed(2);
  g_autoptr(BlIdSet) original = bl_id_set_new();
  for (int i = 0; i < 900; i++) {
    uint32_t id = (uint32_t)g_rand_int_range(random, 1, LIMIT);
    plain[id] = g_rand_boolean(random);
    bl_id_set_put(original, id, plain[id]);
  }
  g_autoptr(BlIdSet) set = bl_id_set_copy(original);
  uint32_t count = 0;
  for (uint32_t id = 1, previous = 0; id < LIMIT; id++) {
    g_assert_cmpint(bl_id_set_has(set, id), ==, plain[id]);
    if (!plain[id])
      continue;
    g_assert_cmpuint(bl_id_set_next(set, previous), ==, id);
    g_assert_cmpuint(bl_id_set_nth(set, count++), ==, id);
    previous = id;
  }
  g_assert_cmpuint(bl_id_set_count(set), ==, count);
  g_assert_cmpuint(bl_id_set_nth(set, count), ==, 0);
}

int main(int argc, char **argv) {
  test_init(&argc, &argv);
  g_test_add_func("/id-set/agrees-with-an-array", test_agrees_with_an_array);
  return g_test_run();
}
