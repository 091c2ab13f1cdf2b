/* Puts chunks into the database. Small ones share a pack, since compressing each alone gains nothing. */
#pragma once

#include "core/store/database.h"
#include "core/store/tracks/chunk.h"

#define BL_PACK_MAX_BYTES BL_CHUNK_MAX_BYTES

typedef struct BlChunkWriter BlChunkWriter;

BlChunkWriter *bl_chunk_writer_new(BlDatabase *database);
void bl_chunk_writer_free(BlChunkWriter *writer);

/* The chunk gives its track, level, resolution and totals; the rest follows from the rows. */
void bl_chunk_writer_add(BlChunkWriter *writer, BlChunk chunk, const BlRows *rows);

/* Whether the pack has yet to be written. */
bool bl_chunk_writer_holds(const BlChunkWriter *writer, int64_t pack);

/* Makes everything added so far readable, and gives the id of the last pack. */
int64_t bl_chunk_writer_flush(BlChunkWriter *writer);
