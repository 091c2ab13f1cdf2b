/* The columns of a stream's virtual table, and how a stored row gives them. */
#pragma once

#include "core/store/tracks/tracks.h"

#include <sqlite3.h>

typedef enum {
  BL_COLUMN_OWNER,
  BL_COLUMN_OWNER_PID,
  BL_COLUMN_OWNER_NAME,
  BL_COLUMN_OWNER_UNIT,
  BL_COLUMN_FROM,
  BL_COLUMN_TO,
  BL_COLUMN_DURATION,
  BL_COLUMN_STORED,
} BlColumnKind;

typedef struct {
  const char *name;
  const char *type;
  BlColumnKind kind;
  const BlSqlColumn *stored; /* for BL_COLUMN_STORED */
} BlStreamColumn;

/* BlStreamColumn, in the table's order. */
GArray *bl_stream_dup_columns(const BlStream *stream);

/* `owner` is the value of the table's first column. */
void bl_stream_column_show(sqlite3_context *result, BlReader *reader, const BlStreamColumn *column,
                           const BlRow *row, uint32_t owner);
