#include "core/load/builder.h"

#include "core/features/registry.h"
#include "core/load/cache.h"
#include "core/store/catalog/catalog.h"

enum { LEAST_SNAPSHOT_INTERVAL_US = 400000, WORK_PER_SNAPSHOT = 8 };

struct BlBuilder {
  BlStagedFile *file;
  BlDatabase *database;
  BlTracking *tracking;
  GCancellable *cancellable;
  bool has_target;
  BlSnapshotListener listener;
  int64_t first_events;
  int64_t snapshot_due_us;
};

static BlStagedFile *new_file(const char *target, GError **error) {
  g_autofree char *scratch = target ? NULL : bl_cache_dup_scratch_path(error);
  BlStagedFile *file = target || scratch ? bl_staged_file_new(target ? target : scratch, error) : NULL;
  if (file)
    file->is_database = true;
  return file;
}

BlBuilder *bl_builder_new(BlIngest *ingest, const char *title, const char *target, GCancellable *cancellable,
                          GError **error) {
  BlStagedFile *file = new_file(target, error);
  if (!file)
    return NULL;
  BlBuilder *builder = g_new(BlBuilder, 1);
  *builder = (BlBuilder){file, bl_database_open(file->path, file->target, true), .cancellable = cancellable,
                         .has_target = target != NULL};
  builder->tracking = bl_tracking_new(ingest, title, bl_all_trackers(), builder->database, cancellable);
  return builder;
}

void bl_builder_free(BlBuilder *builder) {
  bl_tracking_free(builder->tracking);
  bl_database_free(builder->database);
  bl_staged_file_free(builder->file);
  g_free(builder);
}

BlTracking *bl_builder_get_tracking(BlBuilder *builder) {
  return builder->tracking;
}

static bool is_empty(BlAmendment amendment) {
  return (!amendment.logs || amendment.logs->len == 0) && !amendment.offsets;
}

BlWorkspace *bl_builder_take_snapshot(BlBuilder *builder, BlAmendment amendment, GError **error) {
  g_autoptr(BlStagedFile) file = new_file(NULL, error);
  if (!file)
    return NULL;
  g_autoptr(BlDatabase) database = bl_database_open(file->path, file->target, true);
  g_autoptr(BlTrackWriter) fork = bl_tracking_write_snapshot(builder->tracking, database, error);
  if (!fork)
    return NULL;
  g_autoptr(BlRecording) recording = is_empty(amendment) ? NULL : bl_catalog_read_recording(database);
  if (recording && !bl_amend(database, recording, amendment, builder->cancellable, error))
    return NULL;
  return bl_track_writer_open_snapshot(fork, file->path, error);
}

void bl_builder_listen(BlBuilder *builder, BlSnapshotListener listener, int64_t first_events) {
  builder->listener = listener;
  builder->first_events = first_events;
}

/* A snapshot that fails is only not shown. If the cause lasts, the import meets it too. */
static void show_snapshot(int64_t events, gpointer data) {
  BlBuilder *builder = data;
  int64_t started_us = g_get_monotonic_time();
  if (events <= builder->first_events || started_us < builder->snapshot_due_us)
    return;
  g_autoptr(BlWorkspace) snapshot = bl_builder_take_snapshot(builder, (BlAmendment){0}, NULL);
  if (snapshot)
    builder->listener.show(snapshot, builder->listener.data);
  int64_t now_us = g_get_monotonic_time();
  builder->snapshot_due_us =
      now_us + MAX(LEAST_SNAPSHOT_INTERVAL_US, WORK_PER_SNAPSHOT * (now_us - started_us));
}

BlWorkspace *bl_builder_finish(BlBuilder *builder, BlAmendment amendment, GError **error) {
  BlStagedFile *file = builder->file;
  if (!bl_tracking_run(builder->tracking, builder->listener.show ? show_snapshot : NULL, builder, error) ||
      (!is_empty(amendment) && !bl_amend(builder->database, bl_tracking_get_recording(builder->tracking),
                                         amendment, builder->cancellable, error)))
    return NULL;
  if (!builder->has_target)
    return bl_workspace_open(file->path, error);
  return bl_staged_file_commit(file, error) ? bl_workspace_open(file->target, error) : NULL;
}
