/* Summaries for drawing a long track zoomed out.
 *
 * A chunk on one level stands for a few on the level below. It merges their rows into pieces no longer
 * than its resolution, and keeps the exact area under each channel in each piece. There is no grid, so
 * the size follows the rows and never the duration. A reader descends only where a chunk's resolution
 * is coarser than a pixel, so it reads a bounded number of rows for each pixel. */
#pragma once

#include "core/store/chunk-reader.h"
#include "core/store/chunk-writer.h"

/* Reads the track's level 0 and adds levels up to a single root. Level 0 has been flushed. */
void bl_pyramid_build(BlChunkReader *reader, BlChunkWriter *writer, BlTrack track, GCancellable *cancellable);
