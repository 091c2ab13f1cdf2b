/* The analyses of a real recording have to agree with each other, in any range. */
#include "core/features/processes/figures.h"
#include "core/features/scheduling/concurrency.h"
#include "core/features/scheduling/migrations.h"
#include "core/features/scheduling/streams.h"
#include "core/features/scheduling/waits.h"
#include "tests/support/support.h"

static void check_actor(TestRecording *test, const BlActor *actor, BlSpan range, const BlFigures *among_all) {
  BlFigures alone = bl_actor_figures(test->reader, actor, range);
  g_assert_cmpmem(&alone, sizeof alone, among_all, sizeof alone);
  g_assert_cmpint(alone.of[BL_FIGURE_ACTIVE_NS] + alone.of[BL_FIGURE_WAITING_NS], ==,
                  bl_actor_lifetime_ns(actor, test->recording, range));
  g_autoptr(GArray) waits = bl_waits_find(test->reader, actor, range);
  int64_t waited_ns = 0;
  for (guint i = 0; i < waits->len; i++)
    waited_ns += g_array_index(waits, BlWait, i).total_ns;
  g_assert_cmpint(waited_ns, ==, alone.of[BL_FIGURE_WAITING_NS]);
  g_autoptr(GArray) migrations = bl_migrations_find(test->reader, actor, range, G_MAXUINT);
  g_assert_cmpint(migrations->len, ==, MAX(alone.of[BL_FIGURE_MIGRATIONS], 0));
  for (guint i = 1; i < migrations->len; i++)
    g_assert_cmpuint(g_array_index(migrations, BlMigration, i).from, ==,
                     g_array_index(migrations, BlMigration, i - 1).to);
}

static void test_random_ranges(void) {
  g_auto(TestRecording) test = test_recording(test_import(test_fixture("checkout.trc.xz"), NULL));
  g_autoptr(GRand) random = g_rand_new_with_seed(4);
  for (int round = 0; round < 20; round++) {
    int32_t from_ns = g_rand_int_range(random, 0, (int32_t)test.recording->duration_ns - 1);
    BlSpan range = {from_ns, g_rand_int_range(random, from_ns + 1, (int32_t)test.recording->duration_ns)};
    g_autoptr(BlRangeFigures) figures = bl_range_figures_new(test.reader, test.actor_list, range);
    BlFigures sum = bl_figures_unknown();
    for (uint32_t id = 1; id < test.actor_list->limit; id++) {
      check_actor(&test, &test.actor_list->actors[id], range, bl_range_figures_get(figures, id));
      bl_figures_add(&sum, bl_range_figures_get(figures, id));
    }
    BlConcurrency concurrency = bl_concurrency_measure(test.reader, range);
    double length_ns = (double)bl_span_length(range);
    g_assert_cmpfloat_with_epsilon(concurrency.mean[BL_LOAD_RUNNING] * length_ns,
                                   (double)sum.of[BL_FIGURE_RUNNING_NS], 1);
    g_assert_cmpfloat_with_epsilon(concurrency.mean[BL_LOAD_RUNNABLE] * length_ns,
                                   (double)sum.of[BL_FIGURE_RUNNABLE_NS], 1);
    int64_t on_schedulers_ns = 0;
    for (uint32_t number = 0; number <= test.recording->schedulers; number++)
      on_schedulers_ns += bl_scheduler_use(test.reader, 0, number, range).running_ns;
    g_assert_cmpint(on_schedulers_ns, ==, sum.of[BL_FIGURE_RUNNING_NS]);
  }
}

static void test_clients_wait_in_their_calls(void) {
  g_auto(TestRecording) test = test_recording(test_import(test_fixture("bottleneck_otp25.trc.xz"), NULL));
  g_autoptr(GArray) waits = bl_waits_find(test.reader, test_actor(&test, "<0.87.0>"), BL_SPAN_ALL);
  g_assert_cmpuint(waits->len, ==, 1);
  g_assert_cmpstr(g_array_index(waits, BlWait, 0).function, ==, "gen:do_call/4");
  g_assert_cmpint(g_array_index(waits, BlWait, 0).times, ==, 10);
  g_assert_cmpint(g_array_index(waits, BlWait, 0).total_ns, ==, 3778000);
}

int main(int argc, char **argv) {
  test_init(&argc, &argv);
  g_test_add_func("/figures/random-ranges", test_random_ranges);
  g_test_add_func("/figures/clients-wait-in-their-calls", test_clients_wait_in_their_calls);
  return g_test_run();
}
