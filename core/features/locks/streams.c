#include "core/features/locks/streams.h"

#include "core/store/workspace.h"

static const BlSqlColumn lock_columns[] = {
    {"class", BL_LOCKS_CLASS, BL_SHOW_TEXT, .spell = bl_reader_get_label},
    {"name", BL_LOCKS_NAME, BL_SHOW_TEXT, .spell = bl_reader_get_label},
    {"figure", .index = BL_LOCKS_FIGURE},
    {"value", .index = BL_LOCKS_VALUE},
    {0},
};

const BlStream bl_locks_stream = {
    .id = 20,
    .owner = BL_OWNED_BY_NODE,
    .columns = BL_LOCKS_COLUMNS,
    .table = "locks",
    .sql_columns = lock_columns,
};
