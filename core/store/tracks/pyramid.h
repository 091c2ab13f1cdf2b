/* Summaries for drawing a long track zoomed out.
 *
 * A chunk on one level stands for a few on the level below. It merges their rows into pieces no longer
 * than its resolution, and keeps the exact area under each channel in each piece. There is no grid, so
 * the size follows the rows and never the duration. A reader descends only where a chunk's resolution
 * is coarser than a pixel, so it reads a bounded number of rows for each pixel. */
#pragma once

#include "core/store/tracks/chunk-reader.h"
#include "core/store/tracks/chunk-writer.h"

typedef struct BlPyramids BlPyramids;

BlPyramids *bl_pyramids_new(BlDatabase *database, BlChunkWriter *writer);
void bl_pyramids_free(BlPyramids *pyramids);

/* To be called after each chunk of level 0, with how many the track now has. It adds the summaries that are
 * complete. */
void bl_pyramids_grow(BlPyramids *pyramids, BlTrack track, uint32_t chunks);

/* Summarises the rest, up to a single root. The track gets no more chunks. */
void bl_pyramids_finish(BlPyramids *pyramids, BlTrack track, uint32_t chunks);
