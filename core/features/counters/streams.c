#include "core/features/counters/streams.h"

const BlStream bl_readings_stream = {
    .id = 14,
    .shape = BL_ROWS_INTERVALS,
    .owner = BL_OWNED_BY_SERIES,
    .columns = 1,
    .table = "readings",
    .sql_columns = (const BlSqlColumn[]){{"value", .show = BL_SHOW_REAL}, {0}},
};
