/* Which columns each virtual table has, and how a stored row gives them. */
#pragma once

#include "core/store/tracks.h"

#include <sqlite3.h>

typedef enum {
  /* A query's limits on these are used. */
  BL_SHOW_OWNER,
  BL_SHOW_OWNER_PID,
  BL_SHOW_OWNER_NAME,
  BL_SHOW_FROM,
  BL_SHOW_TO,
  BL_SHOW_DURATION,
  /* The rest show one stored value. */
  BL_SHOW_NUMBER,
  BL_SHOW_LESS_ONE,
  BL_SHOW_ID,
  BL_SHOW_PID,
  BL_SHOW_NAME,
  BL_SHOW_LABEL,
  BL_SHOW_FUNCTION,
  BL_SHOW_INNERMOST,
  BL_SHOW_STATE,
  BL_SHOW_IS_GC,
  BL_SHOW_CAUSE,
  BL_SHOW_IS_INFERRED,
  BL_SHOW_DIRECTION,
  BL_SHOW_ROLE,
  BL_SHOW_IS_CUT,
  BL_SHOW_READING,
  BL_SHOW_UNIT,
} BlShow;

typedef struct {
  const char *declaration;
  BlShow show;
  unsigned value;
} BlEventColumn;

typedef struct {
  const char *name;
  BlStream stream;
  const BlEventColumn *columns; /* ends with an empty one */
} BlEventTable;

/* Ends with an empty one. */
extern const BlEventTable bl_event_tables[];

/* `owner` is the value of the table's first column. */
void bl_event_column_show(sqlite3_context *result, BlReader *reader, const BlEventColumn *column,
                          const BlRow *row, uint32_t owner);
