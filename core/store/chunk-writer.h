/* Puts chunks into the database. Small ones share a pack, since compressing each alone gains nothing. */
#pragma once

#include "core/store/chunk.h"
#include "core/store/database.h"

#define BL_PACK_MAX_BYTES BL_CHUNK_MAX_BYTES

typedef struct BlChunkWriter BlChunkWriter;

BlChunkWriter *bl_chunk_writer_new(BlDatabase *database);
void bl_chunk_writer_free(BlChunkWriter *writer);

/* The chunk gives its track, level, resolution and totals; the rest follows from the rows. */
void bl_chunk_writer_add(BlChunkWriter *writer, BlChunk chunk, const BlRows *rows);

/* Makes everything added so far readable. */
void bl_chunk_writer_flush(BlChunkWriter *writer);
