/* A workspace is read while it grows. */
#include "core/features/processes/figures.h"
#include "core/features/scheduling/streams.h"
#include "core/load/builder.h"
#include "core/store/tracks/tracks.h"
#include "tests/support/support.h"

#define TRACE test_fixture("checkout.trc.xz")

static void keep(BlWorkspace *snapshot, gpointer snapshots) {
  g_assert_false(g_file_test(test_scratch("out.beamline"), G_FILE_TEST_EXISTS));
  g_ptr_array_add(snapshots, bl_workspace_ref(snapshot));
}

static int64_t sum_running(const TestRecording *test, BlSpan range) {
  g_autoptr(BlRangeFigures) figures = bl_range_figures_new(test->reader, test->actor_list, range);
  int64_t sum_ns = 0;
  for (uint32_t id = 1; id < test->actor_list->limit; id++)
    sum_ns += MAX(bl_range_figures_get(figures, id)->of[BL_FIGURE_RUNNING_NS], 0);
  return sum_ns;
}

static bool note_last_run(const BlRow *row, gpointer until_ns) {
  if (row->values[BL_LOAD_RUNNING] > 0)
    *(int64_t *)until_ns = row->span.from_ns;
  return true;
}

/* They are read after the import has ended and its files have gone. */
static void test_snapshots_agree_with_the_whole(void) {
  g_autoptr(GPtrArray) snapshots = g_ptr_array_new_with_free_func((GDestroyNotify)bl_workspace_unref);
  BlLoadRequest request = {(const char *[]){TRACE, NULL}, .budget = {512, 512, 65536, 64, 4000},
                           .listener = {keep, snapshots}};
  g_auto(TestRecording) whole = test_recording(bl_load_import(&request, test_scratch("out.beamline"), NULL));
  g_autofree char *left = test_list(test_scratch(""));
  g_assert_cmpstr(left, ==, "out.beamline");
  g_assert_true(snapshots->len > 0 && bl_workspace_is_snapshot(snapshots->pdata[snapshots->len - 1]));
  for (guint i = 0; i < snapshots->len; i++) {
    g_auto(TestRecording) part = test_recording(bl_workspace_ref(snapshots->pdata[i]));
    int64_t until_ns = 0;
    bl_track_visit(part.reader, bl_load_track(0), BL_SPAN_ALL, note_last_run, &until_ns);
    BlSpan seen = {0, until_ns / 2};
    g_assert_cmpint(sum_running(&part, seen), >, 0);
    g_assert_cmpint(sum_running(&part, seen), ==, sum_running(&whole, seen));
    g_assert_cmpint(sum_running(&part, BL_SPAN_ALL), <, sum_running(&whole, BL_SPAN_ALL));
  }
  request.listener = (BlSnapshotListener){0};
  g_auto(TestRecording) unwatched =
      test_recording(bl_load_import(&request, test_scratch("other.beamline"), NULL));
  for (uint32_t id = 1; id < whole.actor_list->limit; id++)
    g_assert_cmpmem(&whole.actor_list->actors[id].figures, sizeof(BlFigures),
                    &unwatched.actor_list->actors[id].figures, sizeof(BlFigures));
}

int main(int argc, char **argv) {
  test_init(&argc, &argv);
  g_test_add_func("/snapshots/agree-with-the-whole", test_snapshots_agree_with_the_whole);
  return g_test_run();
}
