#pragma once

#include "core/export/table.h"

struct BlTable {
  FILE *stream;
  BlTableFormat format;
  const BlColumn *columns;
  size_t n_columns;
  bool is_single;
  int64_t rows;
  /* Text holds back its first rows, to find the columns' widths. */
  GPtrArray *held; /* GStrv */
  int *widths;
};

void bl_table_text_add_row(BlTable *table, const BlCell *cells);
void bl_table_text_finish(BlTable *table);
