/* Streams as SQLite's virtual tables. A query reads only the tracks and the chunks that its limits leave. */
#pragma once

#include "core/store/tracks/tracks.h"

/* Adds the stream's table to the reader's connection. */
void bl_stream_table_add(BlReader *reader, const BlStream *stream);
