#include "core/features/messages/tracking/pending.h"
#include "core/ingest/sort/sorter.h"
#include "core/ingest/sort/wrap-set.h"
#include "tests/support/support.h"

static int compare_times(gconstpointer a, gconstpointer b) {
  return BL_COMPARE(((const BlEvent *)a)->time_ns, ((const BlEvent *)b)->time_ns);
}

static BlEvent random_event(GRand *random, uint32_t number, int spread_bits) {
  bool is_message = g_rand_boolean(random);
  return (BlEvent){.time_ns = g_rand_int_range(random, -40, 40) * (INT64_C(1) << spread_bits) + number / 50,
                   .subject = number,
                   .kind = is_message ? BL_EVENT_SEND : BL_EVENT_IN,
                   .clock = g_rand_int_range(random, 0, 4) ? BL_CLOCK_MONOTONIC : BL_CLOCK_WALL,
                   .peer = g_rand_boolean(random) ? g_rand_int(random) : 0,
                   .function = g_rand_boolean(random) ? g_rand_int(random) : 0,
                   .text = g_rand_boolean(random) ? g_rand_int(random) : 0,
                   .scheduler = g_rand_boolean(random) ? number % 1024 : BL_NO_SCHEDULER,
                   .words = {g_rand_boolean(random) ? g_rand_int(random) : 0,
                             is_message ? number * UINT64_C(0x700000001) : 0,
                             g_rand_boolean(random) ? number * 11 : 0}};
}

static void check_sorter(guint32 seed, size_t run_events, int spread_bits) {
  enum { EACH = 3000 };
  g_autoptr(GRand) random = g_rand_new_with_seed(seed);
  g_autoptr(BlSorter) sorter = bl_sorter_new(test_scratch(""), run_events, NULL);
  g_autoptr(GArray) expected = g_array_new(FALSE, FALSE, sizeof(BlEvent));
  /* Source 1 is pushed second, and merged first. */
  for (uint32_t number = 0, ahead = 0; number < 2 * EACH; number++) {
    BlEvent event = random_event(random, number, spread_bits);
    g_assert_true(bl_sorter_push(sorter, number / EACH, &event, 1, NULL));
    if (event.clock == BL_CLOCK_MONOTONIC)
      g_array_insert_val(expected, number < EACH ? expected->len : ahead++, event);
  }
  g_array_sort(expected, compare_times);
  g_assert_true(bl_sorter_flush(sorter, NULL));
  g_autoptr(GArray) sources =
      g_array_append_vals(g_array_new(FALSE, FALSE, sizeof(uint32_t)), (uint32_t[]){1, 0}, 2);
  g_autoptr(BlMerge) merge = bl_sorter_merge(sorter, sources, BL_CLOCK_MONOTONIC, BL_ANY_TIME);
  BlEvent events[77];
  guint at = 0;
  for (size_t count = 1; count > 0;) {
    g_assert_true(bl_merge_read(merge, events, G_N_ELEMENTS(events), &count, NULL));
    for (size_t i = 0; i < count; i++, at++)
      g_assert_cmpmem(&events[i], sizeof(BlEvent), &g_array_index(expected, BlEvent, at), sizeof(BlEvent));
  }
  g_assert_cmpuint(at, ==, expected->len);
}

static void test_equals_a_stable_sort(void) {
  check_sorter(1, 7, 0);
  check_sorter(2, 500, 12);
  check_sorter(3, 100000, 54);
  g_autofree char *left = test_list(test_scratch(""));
  g_assert_cmpstr(left, ==, "");
}

static void test_pending_is_oldest_first_and_bounded(void) {
  g_autoptr(BlPending) pending = bl_pending_new(4);
  for (uint64_t sequence = 0; sequence < 6; sequence++)
    bl_pending_add(pending, sequence % 2, (BlPendingSend){.sequence = sequence});
  BlPendingSend send;
  const uint64_t expected[] = {3, 2, 4, 5};
  for (size_t i = 0; i < G_N_ELEMENTS(expected); i++) {
    g_assert_true(bl_pending_take(pending, expected[i] % 2, &send));
    g_assert_cmpuint(send.sequence, ==, expected[i]);
  }
  g_assert_false(bl_pending_take(pending, 0, &send));
}

static void test_wrap_set_order(void) {
  const char *const cases[][2] = {
      {"w0.trc w1.trc w3.trc w4.trc", "w3.trc w4.trc w0.trc w1.trc wrapped"},
      {"w0.trc w1.trc w2.trc", "w0.trc w1.trc w2.trc"},
      {"w1.trc w2.trc.bz2", "w1.trc w2.trc.bz2 wrapped"},
      {"w0 w1 w10 w11 w2 w3 w4 w5 w6 w7 w8", "w10 w11 w0 w1 w2 w3 w4 w5 w6 w7 w8 wrapped"},
      {"a@10.0.0.1-ttb.0.wrp a@10.0.0.1-ttb.2.wrp a@10.0.0.1-ttb.ti",
       "a@10.0.0.1-ttb.2.wrp a@10.0.0.1-ttb.0.wrp wrapped"},
      {"1/w0.trc 2/w1.trc x01.trc x02.trc", ""},
  };
  for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
    g_auto(GStrv) names = g_strsplit(cases[i][0], " ", -1);
    g_autoptr(GArray) sets = bl_wrap_sets_find((const char *const *)names, g_strv_length(names));
    g_autoptr(GString) order = g_string_new(NULL);
    for (guint k = 0; k < sets->len; k++) {
      const BlWrapSet *set = &g_array_index(sets, BlWrapSet, k);
      for (guint member = 0; member < set->members->len; member++)
        g_string_append_printf(order, "%s ", names[g_array_index(set->members, uint32_t, member)]);
      g_string_append(order, set->has_wrapped ? "wrapped" : "");
    }
    g_assert_cmpstr(g_strchomp(order->str), ==, cases[i][1]);
  }
}

int main(int argc, char **argv) {
  test_init(&argc, &argv);
  g_test_add_func("/order/equals-a-stable-sort", test_equals_a_stable_sort);
  g_test_add_func("/order/pending-is-oldest-first-and-bounded", test_pending_is_oldest_first_and_bounded);
  g_test_add_func("/order/wrap-sets", test_wrap_set_order);
  return g_test_run();
}
