#include "core/features/budget/streams.h"

static void total(const BlRows *rows, BlSpan span, BlTotals *totals) {
  for (uint32_t i = 0; i < rows->count; i++)
    for (unsigned column = 0; column < BL_PAUSES_COLUMNS; column++)
      totals->of[column] += rows->columns[column][i] ? bl_rows_length_within(rows, i, span) : 0;
}

static bool is_burst(const BlRow *row) {
  return !row->values[BL_PAUSED_EVENTS] && !row->values[BL_PAUSED_SPANS];
}

static const BlSqlColumn columns[] = {
    {"events", .index = BL_PAUSED_EVENTS},
    {"spans", .index = BL_PAUSED_SPANS},
    {0},
};

const BlStream bl_pauses_stream = {
    .id = 19,
    .shape = BL_ROWS_INTERVALS,
    .owner = BL_OWNED_BY_NODE,
    .columns = BL_PAUSES_COLUMNS,
    .total = total,
    .table = "pauses",
    .sql_columns = columns,
    .is_hidden = is_burst,
};
