/* Takes rows for any number of tracks, and stores them as chunks on a thread of its own.
 *
 * A track's rows wait in memory, a few bytes each, until they fill a chunk. When all waiting rows
 * together pass a budget, every track is cut there. So a quiet process stays in one chunk however long
 * it lives, and memory does not grow with the recording. */
#pragma once

#include "core/base/progress.h"
#include "core/store/database.h"
#include "core/store/workspace.h"

typedef struct BlTrackWriter BlTrackWriter;

/* The database is the writer's until it has finished. */
BlTrackWriter *bl_track_writer_new(BlDatabase *database, size_t budget_bytes);
void bl_track_writer_free(BlTrackWriter *writer);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BlTrackWriter, bl_track_writer_free)

/* Adds a row that ends at span.to_ns. The span's start matters only for a track's first row. */
void bl_track_writer_append(BlTrackWriter *writer, BlTrack track, BlSpan span, const uint64_t *values);

/* Says that the track is unlikely to grow, so that its memory can go. */
void bl_track_writer_release(BlTrackWriter *writer, BlTrack track);

/* Leaves a gap before the next row. The rows of a chunk touch, so this ends one. */
void bl_track_writer_skip(BlTrackWriter *writer, BlTrack track, int64_t until_ns);

bool bl_track_writer_check(BlTrackWriter *writer, GError **error);

/* Stores what is left, and finishes the pyramids. */
bool bl_track_writer_finish(BlTrackWriter *writer, BlProgress *progress, GCancellable *cancellable,
                            GError **error);

/* For a snapshot: a writer into another database, which starts with the rows that this one has not yet
 * stored. This one stores nothing more until it is given a row, so the caller may use its database meanwhile.
 */
BlTrackWriter *bl_track_writer_fork(BlTrackWriter *writer, BlDatabase *database, GError **error);

/* Opens the file of a fork that has finished, with the chunks that were stored before the fork beneath it. */
BlWorkspace *bl_track_writer_open_snapshot(const BlTrackWriter *fork, const char *path, GError **error);

/* Adds the totals of the actor's tracks to those of its figures that are known. The writer has finished. */
void bl_track_writer_add_figures(const BlTrackWriter *writer, BlActor *actor);
