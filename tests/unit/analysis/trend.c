/* Whether an amount keeps growing, though garbage comes and goes. */
#include "core/analysis/trend.h"

#include "tests/support/support.h"

#define MB INT64_C(1000000)

enum { TRIALS = 1000 };

/* Of a heap that is looked at so many times, and holds up to 10 MB of garbage each time. */
static int count_trends(int count, int64_t growth) {
  g_autoptr(GRand) random = g_rand_new_with_seed(1);
  int trends = 0;
  for (int trial = 0; trial < TRIALS; trial++) {
    g_autoptr(GArray) points = bl_points_new();
    for (int i = 0; i < count; i++)
      bl_points_add(points, i * BL_SECOND_NS,
                    3 * MB + growth * i / (count - 1) + g_rand_int_range(random, 0, 10 * MB));
    trends += bl_trend_find(points).to > 0;
  }
  return trends;
}

/* A few points can rise by chance. */
static void test_garbage_is_no_trend(void) {
  for (int count = 10; count <= 640; count *= 2)
    g_assert_cmpint(count_trends(count, 0), <=, count < 20 ? 5 : 0);
}

static void test_leak_under_garbage(void) {
  g_assert_cmpint(count_trends(10, 100 * MB), ==, TRIALS);
  g_assert_cmpint(count_trends(30, 50 * MB), >=, TRIALS * 0.99);
  g_assert_cmpint(count_trends(300, 10 * MB), >=, TRIALS * 0.99);
}

/* A real server's, which was born empty and then was sent one large list again and again. */
static void test_new_heap_of_garbage(void) {
  const int64_t heap[][2] = {{9, 0}, {312, 96}, {463, 32}, {615, 96}, {766, 64}, {918, 96}};
  g_autoptr(GArray) points = bl_points_new();
  for (size_t i = 0; i < G_N_ELEMENTS(heap); i++)
    bl_points_add(points, heap[i][0] * BL_MILLISECOND_NS, heap[i][1] * MB / 10);
  g_assert_cmpint(bl_trend_find(points).to, ==, 0);
}

int main(int argc, char **argv) {
  test_init(&argc, &argv);
  g_test_add_func("/trend/garbage", test_garbage_is_no_trend);
  g_test_add_func("/trend/leak-under-garbage", test_leak_under_garbage);
  g_test_add_func("/trend/new-heap", test_new_heap_of_garbage);
  return g_test_run();
}
