/* Takes rows for any number of tracks, and stores them as chunks on a thread of its own.
 *
 * A track's rows wait in memory, a few bytes each, until they fill a chunk. When all waiting rows
 * together pass a budget, every track is cut there. So a quiet process stays in one chunk however long
 * it lives, and memory does not grow with the recording. */
#pragma once

#include "core/base/progress.h"
#include "core/store/database.h"
#include "core/store/stream.h"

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

/* Stores what is left, and builds the pyramids. */
bool bl_track_writer_finish(BlTrackWriter *writer, BlProgress *progress, GCancellable *cancellable,
                            GError **error);

/* Of a whole track, once the writer has finished. */
const BlTotals *bl_track_writer_get_totals(const BlTrackWriter *writer, BlTrack track);
