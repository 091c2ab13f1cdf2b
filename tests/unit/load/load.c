#include "core/load/cache.h"
#include "core/store/database.h"
#include "tests/support/terms.h"

#include <glib/gstdio.h>
#include <utime.h>

static int64_t records_through_cache(const char *path) {
  g_autoptr(BlWorkspace) workspace =
      bl_load_open(&(BlLoadRequest){.paths = (const char *[]){path, NULL}}, NULL);
  g_assert_nonnull(workspace);
  return bl_workspace_get_recording(workspace)->records;
}

static char *dup_only_cached_path(void) {
  g_autofree char *folder = g_build_filename(g_get_user_cache_dir(), "beamline", NULL);
  g_autofree char *name = test_list(folder);
  g_assert_null(strchr(name, ' '));
  return g_build_filename(folder, name, NULL);
}

static ino_t inode_of(const char *path) {
  GStatBuf status;
  g_assert_cmpint(g_stat(path, &status), ==, 0);
  return status.st_ino;
}

static void check_deep_damage_is_not_kept(const char *trace, const char *cached) {
  BlDatabase *database = bl_database_open(cached, cached, true);
  bl_database_execute(database, "DELETE FROM processes");
  bl_database_free(database);
  for (uint32_t attempt = 0; attempt < 2; attempt++) {
    g_autoptr(BlWorkspace) workspace =
        bl_load_open(&(BlLoadRequest){.paths = (const char *[]){trace, NULL}}, NULL);
    g_autoptr(BlReader) reader = bl_workspace_borrow(workspace, NULL);
    g_autoptr(BlActorList) actor_list = bl_actor_list_load(reader);
    g_assert_cmpuint(actor_list->limit, ==, 1 + attempt);
  }
}

static void test_second_opening_comes_from_the_cache(void) {
  const char *trace = test_write_trace("a.trc", "{trace_ts,<1>,in,0,@1}");
  g_assert_cmpint(records_through_cache(trace), ==, 1);
  g_autofree char *cached = dup_only_cached_path();
  ino_t first = inode_of(cached);
  g_assert_cmpint(records_through_cache(trace), ==, 1);
  g_assert_cmpuint(inode_of(cached), ==, first);

  g_assert_true(g_file_set_contents(cached, "SQLite format 3 and then rubbish", -1, NULL));
  g_assert_cmpint(records_through_cache(trace), ==, 1);
  check_deep_damage_is_not_kept(trace, cached);
  test_write_trace("a.trc", "{trace_ts,<1>,in,0,@1} {trace_ts,<1>,out,0,@2}");
  g_assert_cmpint(records_through_cache(trace), ==, 2);
}

static void test_cache_is_bounded(void) {
  static const char bytes[100] = {0};
  const char *const names[] = {"oldest.beamline", "older.beamline", "used.beamline", "other.txt"};
  for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
    g_utime(test_write(names[i], bytes, sizeof bytes), &(struct utimbuf){0, i == 2 ? 0 : 1000 + (time_t)i});
  bl_cache_keep(test_scratch("used.beamline"), 250);
  g_autofree char *left = test_list(test_scratch(""));
  g_assert_cmpstr(left, ==, "older.beamline other.txt used.beamline");
}

typedef struct {
  BlProgress *progress;
  GCancellable *cancellable;
  double fraction;
  gint is_over;
} Canceller;

static gpointer cancel_at_fraction(gpointer data) {
  Canceller *canceller = data;
  while (!g_atomic_int_get(&canceller->is_over) &&
         bl_progress_fraction(canceller->progress) < canceller->fraction)
    g_thread_yield();
  g_cancellable_cancel(canceller->cancellable);
  return NULL;
}

static void test_cancel_leaves_what_was_there(void) {
  int cancelled = 0;
  for (int percent = -100; percent < 100; percent = MAX(percent + 12, 0)) {
    const char *target = test_write("kept.beamline", "precious", 8);
    g_autoptr(BlProgress) progress = bl_progress_new();
    g_autoptr(GCancellable) cancellable = g_cancellable_new();
    Canceller canceller = {progress, cancellable, percent / 100.0, 0};
    GThread *thread = g_thread_new("cancel", cancel_at_fraction, &canceller);
    BlLoadRequest request = {(const char *[]){test_fixture("checkout.trc.xz"), NULL},
                             NULL,
                             {512, 512, 4096, 64, 512},
                             progress,
                             .cancellable = cancellable};
    g_autoptr(GError) error = NULL;
    g_autoptr(BlWorkspace) workspace = bl_load_import(&request, target, &error);
    g_atomic_int_set(&canceller.is_over, 1);
    g_thread_join(thread);
    g_autofree char *left = test_list(test_scratch(""));
    g_assert_cmpstr(left, ==, "kept.beamline");
    if (workspace)
      continue;
    g_autoptr(GBytes) kept = test_read(target);
    g_assert_error(error, G_IO_ERROR, G_IO_ERROR_CANCELLED);
    g_assert_cmpmem(g_bytes_get_data(kept, NULL), g_bytes_get_size(kept), "precious", 8);
    cancelled++;
  }
  g_assert_cmpint(cancelled, >, 0);
}

static void test_small_budgets_give_the_same_figures(void) {
  const char *const paths[] = {test_fixture("bottleneck_otp29.trc.xz"), NULL};
  g_auto(TestRecording) usual = test_recording(test_import(paths[0], NULL));
  g_auto(TestRecording) tight = test_recording(bl_load_import(
      &(BlLoadRequest){.paths = paths, .budget = {16, 8, 1024, 5}}, test_scratch("tight.beamline"), NULL));
  g_assert_cmpuint(tight.actor_list->limit, ==, usual.actor_list->limit);
  for (uint32_t id = 1; id < usual.actor_list->limit; id++)
    g_assert_cmpmem(&tight.actor_list->actors[id].figures, sizeof(BlFigures),
                    &usual.actor_list->actors[id].figures, sizeof(BlFigures));
}

static void test_a_file_named_twice_counts_once(void) {
  g_auto(TestRecording) test =
      test_recording(test_import(test_fixture("wrap_otp25"), test_fixture("wrap_otp25/wrap0.trc"), NULL));
  g_assert_cmpint(test.recording->records, ==, 665);
}

int main(int argc, char **argv) {
  test_init(&argc, &argv);
  g_test_add_func("/load/second-opening-comes-from-the-cache", test_second_opening_comes_from_the_cache);
  g_test_add_func("/load/cache-is-bounded", test_cache_is_bounded);
  g_test_add_func("/load/cancel-leaves-what-was-there", test_cancel_leaves_what_was_there);
  g_test_add_func("/load/small-budgets-give-the-same-figures", test_small_budgets_give_the_same_figures);
  g_test_add_func("/load/a-file-named-twice-counts-once", test_a_file_named_twice_counts_once);
  return g_test_run();
}
