#include "core/features/heaps/streams.h"

static const BlSqlColumn heap_columns[] = {
    {"process", BL_HEAPS_PROCESS, .show = BL_SHOW_ID},
    {"pid", BL_HEAPS_PROCESS, .show = BL_SHOW_PID},
    {"words", .index = BL_HEAPS_WORDS},
    {"all_words", .index = BL_HEAPS_SUM},
    {0},
};

const BlStream bl_heaps_stream = {
    .id = 15,
    .owner = BL_OWNED_BY_NODE,
    .columns = BL_HEAPS_COLUMNS,
    .table = "heaps",
    .sql_columns = heap_columns,
};
