/* Makes one workspace of an ingest, by playing its events through the trackers into a database. The workspace
 * grows as that goes on, and a snapshot of it can be read at any time.
 *
 * Input that is whole is tracked by bl_tracking_run(), one node after the other. Input that is still coming
 * is tracked by bl_tracking_advance(), up to a watermark for each source. The trackers then know less of what
 * lies ahead, and events that come from before a watermark are left out. So such a workspace is only for
 * looking at, and what is saved is tracked again.
 *
 * One thread uses it, and no importer runs during a call. */
#pragma once

#include "core/ingest/tracker.h"

typedef struct BlTracking BlTracking;

/* It borrows its arguments. `trackers` ends with NULL. The database is empty. */
BlTracking *bl_tracking_new(BlIngest *ingest, const char *title, const BlTracker *const *trackers,
                            BlDatabase *database, GCancellable *cancellable);
void bl_tracking_free(BlTracking *tracking);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BlTracking, bl_tracking_free)

/* Called again and again during a run, with the number of events so far. It may take a snapshot. */
typedef void (*BlTrackingFunc)(int64_t events, gpointer data);

/* Tracks all, and commits the database. With no events at all it has no nodes, and is only fit to have logs
 * added. `on_step` may be NULL. */
bool bl_tracking_run(BlTracking *tracking, BlTrackingFunc on_step, gpointer data, GError **error);

/* Tracks each source's events before its watermark, on the wall clock. */
bool bl_tracking_advance(BlTracking *tracking, const int64_t *watermarks_ns, GError **error);

/* The last advance found the nodes changed, by a new one or a new kind of event, and tracked nothing. Only a
 * new tracking can go on. */
bool bl_tracking_is_outdated(const BlTracking *tracking);

/* Writes and commits, in another empty database, all that a snapshot needs beside the chunks that are stored.
 * bl_track_writer_open_snapshot() opens that. */
BlTrackWriter *bl_tracking_write_snapshot(BlTracking *tracking, BlDatabase *database, GError **error);

BlRecording *bl_tracking_get_recording(BlTracking *tracking);
