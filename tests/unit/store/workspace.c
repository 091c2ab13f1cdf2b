/* Workspaces that are not what they should be. */
#include "core/features/scheduling/streams.h"
#include "core/store/catalog/code.h"
#include "core/store/database.h"
#include "core/store/tracks/tracks.h"
#include "tests/support/support.h"

#include <glib/gstdio.h>

static const char *spoil(const char *sql) {
  bl_workspace_unref(
      test_import(test_fixture("bottleneck_otp25.trc.xz"), test_fixture("profiles/fib.backtraces"), NULL));
  const char *path = test_scratch("test.beamline");
  g_autoptr(BlDatabase) database = bl_database_open(path, path, true);
  bl_database_execute(database, sql);
  g_assert_true(bl_database_check(database, NULL));
  return path;
}

static bool read_everything(const char *path, GError **error) {
  g_autoptr(BlWorkspace) workspace = bl_workspace_open(path, error);
  if (!workspace)
    return false;
  g_autoptr(BlReader) reader = bl_workspace_borrow(workspace, NULL);
  g_autoptr(BlActorList) actor_list = bl_actor_list_load(reader);
  g_autoptr(BlSampler) sampler =
      bl_sampler_new(bl_recording_axis(bl_workspace_get_recording(workspace)), 100);
  for (uint32_t id = 1; id < actor_list->limit; id++)
    bl_track_sample(reader, bl_actor_track(&actor_list->actors[id], &bl_states_stream), sampler);
  g_autoptr(BlCode) code = bl_code_get(reader);
  return bl_reader_check(reader, error);
}

static void test_each_fault_is_named(void) {
  const char *const cases[][2] = {
      {"PRAGMA user_version = 99", "newer version"},
      {"PRAGMA application_id = 5", "not a Beamline workspace"},
      {"DROP TABLE nodes", "no such table"},
      {"DELETE FROM nodes", "nodes"},
      {"UPDATE nodes SET clock_offset_ns = 9223372036854775807", "time axis"},
      {"UPDATE recording SET processes = 2000000000", "not whole"},
      {"UPDATE processes SET parent = 99999", "out of range"},
      {"UPDATE processes SET node = 7", "out of range"},
      {"UPDATE processes SET name = CAST(x'ff' AS TEXT)", "UTF-8"},
      {"UPDATE stacks SET parent = id", "out of range"},
      {"UPDATE stacks SET function = 99999", "out of range"},
      {"DELETE FROM stacks WHERE id = 2", "missing"},
      {"UPDATE profiles SET shape = 'round'", "out of range"},
      {"UPDATE packs SET data = zeroblob(50)", "corrupt"},
      {"UPDATE chunks SET start = start + 1", "corrupt"},
      {"UPDATE chunks SET length_ns = length_ns - 1 WHERE length_ns > 5", "corrupt"},
      {"UPDATE chunks SET size = -1", "out of range"},
      {"DROP TABLE warnings; CREATE VIEW warnings AS SELECT 'a' AS code, 1 AS count, 'b' AS message", "view"},
  };
  g_assert_true(read_everything(spoil(""), NULL));
  for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
    g_autoptr(GError) error = NULL;
    g_assert_false(read_everything(spoil(cases[i][0]), &error));
    assert_contains(error->message, "test.beamline");
    assert_contains(error->message, cases[i][1]);
  }
}

static void test_saves_after_its_file_has_gone(void) {
  g_autoptr(BlWorkspace) workspace = test_import(test_fixture("signals_otp25.trc"), NULL);
  g_assert_cmpint(g_unlink(test_scratch("test.beamline")), ==, 0);
  g_assert_true(bl_workspace_save_as(workspace, test_scratch("kept.beamline"), NULL, NULL));
  g_auto(TestRecording) kept = test_recording(bl_workspace_open(test_scratch("kept.beamline"), NULL));
  g_assert_cmpint(test_actor(&kept, "second")->figures.of[BL_FIGURE_RECEIVED], ==, 3);
}

int main(int argc, char **argv) {
  test_init(&argc, &argv);
  g_test_add_func("/workspace/each-fault-is-named", test_each_fault_is_named);
  g_test_add_func("/workspace/saves-after-its-file-has-gone", test_saves_after_its_file_has_gone);
  return g_test_run();
}
