/* Builds a workspace from an ingest, under a temporary name. Files, recordings and watches all come this way.
 * Snapshots can be read while it grows, and the target appears only when it is whole. */
#pragma once

#include "core/ingest/tracking.h"
#include "core/load/amend.h"

/* Is given each snapshot of an import, in the importing thread, and may keep a reference. */
typedef struct {
  void (*show)(BlWorkspace *snapshot, gpointer data); /* NULL if nobody looks */
  gpointer data;
} BlSnapshotListener;

typedef struct BlBuilder BlBuilder;

/* It borrows the ingest. With no target it builds in the cache, and what it makes is only to be looked at. */
BlBuilder *bl_builder_new(BlIngest *ingest, const char *title, const char *target, GCancellable *cancellable,
                          GError **error);
void bl_builder_free(BlBuilder *builder);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BlBuilder, bl_builder_free)

/* For input that is still coming. */
BlTracking *bl_builder_get_tracking(BlBuilder *builder);

/* It outlives the builder. */
BlWorkspace *bl_builder_take_snapshot(BlBuilder *builder, BlAmendment amendment, GError **error);

/* Has bl_builder_finish() take snapshots, once it is past so many events. They take a small share of its
 * time. */
void bl_builder_listen(BlBuilder *builder, BlSnapshotListener listener, int64_t first_events);

/* Tracks all the input, and puts the workspace in place. */
BlWorkspace *bl_builder_finish(BlBuilder *builder, BlAmendment amendment, GError **error);
