#pragma once

#include "core/export/table.h"

typedef struct BlTableSorter BlTableSorter;

struct BlTable {
  FILE *stream;
  BlTableFormat format;
  const BlColumn *columns;
  size_t n_columns;
  bool is_single;
  int64_t rows;
  int64_t most_rows;
  GStrv keys; /* as JSON */
  /* Text holds back its first rows, to find the columns' widths. */
  GPtrArray *held; /* GStrv */
  int *widths;
  BlTableSorter *sorter; /* NULL unless it is sorted */
  int64_t offered;       /* rows, whether within the limit or not */
};

static inline bool bl_cell_is_text(BlCellType type) {
  return type == BL_CELL_TEXT || type == BL_CELL_NAME;
}

static inline bool bl_cell_is_figure(BlCellType type) {
  return !bl_cell_is_text(type) && type != BL_CELL_TEXTS;
}

bool bl_cell_is_null(BlCellType type, BlCell cell);

/* Writes it at once, unless it is past the limit. */
void bl_table_write_row(BlTable *table, const BlCell *cells);

void bl_table_sorter_hold(BlTable *table, const BlCell *cells);
void bl_table_sorter_write(BlTable *table);
void bl_table_sorter_free(BlTableSorter *sorter);

/* For people. */
char *bl_cell_show(BlCellType type, BlCell cell);

void bl_table_html_add_row(BlTable *table, const BlCell *cells);
void bl_table_html_finish(BlTable *table);

void bl_table_text_add_row(BlTable *table, const BlCell *cells);
void bl_table_text_finish(BlTable *table);
