/* Puts a table's numbers into their series. What a number means can depend on the rest of its file: a later
 * "12,5" shows that "1.200" was twelve hundred, and a column is kept in the unit of its first cell. */
#pragma once

#include "core/import/logs/cells.h"
#include "core/model/log.h"

typedef struct BlColumns BlColumns;

BlColumns *bl_columns_new(void);
void bl_columns_free(BlColumns *columns);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BlColumns, bl_columns_free)

/* Notes which decimal marks a row has. */
void bl_columns_see_row(BlColumns *columns, const BlCells *row, char separator, int64_t line);

/* The cell is a number of the row that was seen last. */
void bl_columns_add(BlColumns *columns, BlLogSeries *series, int64_t time_ns, const BlTextCell *cell);

/* Corrects the values that were in doubt. Returns NULL, or why the file cannot be read. */
char *bl_columns_finish(BlColumns *columns);
