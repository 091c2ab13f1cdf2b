#include "core/features/memory/streams.h"

#include "core/store/workspace.h"

static const BlSqlColumn holding_columns[] = {
    {"process", BL_HOLDINGS_PROCESS, .show = BL_SHOW_ID},
    {"pid", BL_HOLDINGS_PROCESS, .show = BL_SHOW_PID},
    {"bytes", .index = BL_HOLDINGS_BYTES},
    {"used_bytes", .index = BL_HOLDINGS_USED},
    {"binary_bytes", BL_HOLDINGS_BINARIES, .show = BL_SHOW_LESS_ONE},
    {"mailbox", .index = BL_HOLDINGS_MAILBOX},
    {"weight", .index = BL_HOLDINGS_WEIGHT},
    {0},
};

const BlStream bl_holdings_stream = {
    .id = 16,
    .owner = BL_OWNED_BY_NODE,
    .columns = BL_HOLDINGS_COLUMNS,
    .table = "holdings",
    .sql_columns = holding_columns,
};

static const BlSqlColumn table_columns[] = {
    {"name", BL_TABLES_NAME, BL_SHOW_TEXT, .spell = bl_reader_get_label},
    {"number", .index = BL_TABLES_NUMBER},
    {"owner", BL_TABLES_OWNER, .show = BL_SHOW_ID},
    {"bytes", .index = BL_TABLES_BYTES},
    {"objects", .index = BL_TABLES_OBJECTS},
    {0},
};

const BlStream bl_tables_stream = {
    .id = 17,
    .owner = BL_OWNED_BY_NODE,
    .columns = BL_TABLES_COLUMNS,
    .table = "ets_tables",
    .sql_columns = table_columns,
};
