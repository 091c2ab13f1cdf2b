/* What a table's header says: its columns' names, and which of them holds the time. */
#pragma once

#include "core/import/logs/cells.h"

#define BL_NO_COLUMN G_MAXUINT

typedef struct {
  char separator;
  GPtrArray *names;
  guint time_column;   /* of numbers; or BL_NO_COLUMN */
  double time_unit_ns; /* 0 if it does not say */
  bool is_utc;
} BlHeader;

/* For the row that `cells` gets, if the row fits it: NULL if not. `upper`, the line above, may be NULL. It
 * groups the columns, and tells apart those with one name. */
BlHeader *bl_header_read(const char *upper, const char *line, const char *row, BlCells *cells);
void bl_header_free(BlHeader *header);

/* Whether the cells are figures under it. */
bool bl_header_fits(const BlHeader *header, const BlCells *cells);
