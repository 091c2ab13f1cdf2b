/* The small algorithms on numbers, each against the obvious way. */
#include "core/analysis/majority.h"
#include "core/analysis/plot.h"
#include "core/base/sort.h"
#include "tests/support/support.h"

static int compare_numbers(gconstpointer a, gconstpointer b) {
  return BL_COMPARE(*(const int64_t *)a, *(const int64_t *)b);
}

static void test_sort(void) {
  g_autoptr(GRand) random = g_rand_new_with_seed(1);
  for (int bits = 0; bits < 64; bits++) {
    g_autoptr(GArray) numbers = g_array_new(FALSE, FALSE, sizeof(int64_t));
    for (int i = 0; i < 200 + 20 * bits; i++) {
      int64_t number = (int64_t)((uint64_t)g_rand_int(random) << 32 | g_rand_int(random)) >> bits;
      g_array_append_val(numbers, number);
    }
    g_autoptr(GArray) expected = g_array_copy(numbers);
    g_array_sort(expected, compare_numbers);
    bl_sort_numbers(numbers);
    g_assert_cmpmem(numbers->data, numbers->len * sizeof(int64_t), expected->data,
                    expected->len * sizeof(int64_t));
  }
}

static void test_majority_of_parts(void) {
  enum { PARTS = 4, VOTES = 41, WINNER = 7 };
  g_autoptr(GRand) random = g_rand_new_with_seed(1);
  for (int trial = 0; trial < 1000; trial++) {
    BlMajority parts[PARTS] = {0};
    for (int left = VOTES, winning = VOTES / 2 + 1; left > 0; left--) {
      bool wins = g_rand_int_range(random, 0, left) < winning;
      winning -= wins;
      bl_majority_add(&parts[g_rand_int(random) % PARTS],
                      (BlMajority){wins ? WINNER : g_rand_int(random) % 2, 1});
    }
    for (int part = 1; part < PARTS; part++)
      bl_majority_add(&parts[0], parts[part]);
    g_assert_cmpuint(parts[0].value, ==, WINNER);
  }
}

static void test_plot_has_no_value_where_unknown(void) {
  g_autoptr(GArray) known =
      g_array_append_vals(g_array_new(FALSE, FALSE, sizeof(BlSpan)), (BlSpan[]){{0, 20}, {70, 80}}, 2);
  g_autoptr(BlPlot) steps = bl_plot_new((BlSpan){0, 100}, 10);
  g_autoptr(BlPlot) held = bl_plot_new((BlSpan){0, 100}, 10);
  bl_plot_add_steps(steps, known, (int64_t[]){0, 10, 40, 60, 100}, (uint64_t[]){3, 6, 99, 9}, 4);
  bl_plot_add_known(held, known, (BlSpan){0, 100}, 5);
  for (int column = 0; column < 10; column++) {
    g_assert_cmpint(bl_column_has_value(&steps->of[column]), ==, column < 2 || column == 7);
    g_assert_cmpint(bl_column_has_value(&held->of[column]), ==, column < 2 || column == 7);
  }
  g_assert_cmpfloat(bl_column_mean(&steps->whole), ==, 6);
  g_assert_cmpfloat(steps->whole.max, ==, 9);
}

int main(int argc, char **argv) {
  test_init(&argc, &argv);
  g_test_add_func("/numbers/sort", test_sort);
  g_test_add_func("/numbers/majority", test_majority_of_parts);
  g_test_add_func("/numbers/unknown-in-a-plot", test_plot_has_no_value_where_unknown);
  return g_test_run();
}
