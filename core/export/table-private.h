#pragma once

#include "core/export/table.h"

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
};

static inline bool bl_cell_is_figure(BlCellType type) {
  return type != BL_CELL_TEXT && type != BL_CELL_TEXTS;
}

/* For people. */
char *bl_cell_show(BlCellType type, BlCell cell);

void bl_table_html_add_row(BlTable *table, const BlCell *cells);
void bl_table_html_finish(BlTable *table);

void bl_table_text_add_row(BlTable *table, const BlCell *cells);
void bl_table_text_finish(BlTable *table);
