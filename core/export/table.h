/* Writes rows as JSON, CSV, HTML or aligned text, as they come, so a table can be longer than memory. */
#pragma once

#include "core/base/span.h"

#include <stdio.h>

typedef enum { BL_TABLE_TEXT, BL_TABLE_CSV, BL_TABLE_JSON, BL_TABLE_HTML } BlTableFormat;

/* JSON and CSV have plain numbers; the type says how text shows them. */
typedef enum {
  BL_CELL_TEXT,
  BL_CELL_NAME, /* a text that people are shown as bl_dup_readable() gives it */
  BL_CELL_COUNT,
  BL_CELL_NUMBER, /* that names something, such as a scheduler */
  BL_CELL_DURATION,
  BL_CELL_TIME,
  BL_CELL_BYTES,
  BL_CELL_MEAN,
  BL_CELL_SHARE,  /* from 0 to 1, in `mean` */
  BL_CELL_AMOUNT, /* a count that may have a fraction, in `mean` */
  BL_CELL_FLAG,
  BL_CELL_WARNINGS,
  BL_CELL_OFFSET, /* a time that may be negative */
  BL_CELL_VALUE,  /* in `mean`; it may be negative, and is NAN if it was not recorded */
  BL_CELL_TEXTS,
  BL_CELL_INTEGER,      /* of any sign, with no unit */
  BL_CELL_BYTES_CHANGE, /* likewise; INT64_MIN was not recorded */
  BL_CELL_FIGURE,       /* in `text`, already as it is shown; for text and HTML only */
} BlCellType;

typedef struct {
  const char *key;     /* in JSON and CSV */
  const char *heading; /* in text; NULL leaves the column out there */
  BlCellType type;
} BlColumn;

/* NULL and negative values were not recorded. */
typedef union {
  const char *text;
  int64_t number;
  double mean;
  const GPtrArray *warnings;
  const GPtrArray *texts; /* ends with NULL */
} BlCell;

typedef struct BlTable BlTable;

/* `columns` ends with an empty one, and their types may change between rows. A table that `is_single` has one
 * row: an object, not an array. */
BlTable *bl_table_new(FILE *stream, BlTableFormat format, const BlColumn *columns, bool is_single);

/* Text and HTML say how many rows they left out. */
void bl_table_limit(BlTable *table, int64_t most_rows);

/* Sorts by columns' keys or headings, between commas. Figures descend and the rest ascend, unless ":asc" or
 * ":desc" follows. The rows are then held until the end, though no more than the limit needs. */
bool bl_table_sort(BlTable *table, const char *order, GError **error);

void bl_table_add_row(BlTable *table, const BlCell *cells);
void bl_table_finish(BlTable *table);
void bl_table_free(BlTable *table);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BlTable, bl_table_free)

/* A copy in which control characters are spelled out, so that it cannot drive a terminal. */
char *bl_dup_printable(const char *text);

/* Likewise printable, and then a newline. */
void bl_write_line(FILE *stream, const char *format, ...) G_GNUC_PRINTF(2, 3);
