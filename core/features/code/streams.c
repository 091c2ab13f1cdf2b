#include "core/features/code/streams.h"

#include "core/store/catalog/code.h"

static const char *spell_innermost(BlReader *reader, uint64_t stack) {
  g_autoptr(BlCode) code = bl_code_get(reader);
  return bl_code_stack(code, stack) ? bl_reader_get_function_name(reader, code->nodes[stack].function) : NULL;
}

static const BlSqlColumn stack_columns[] = {
    {"stack", BL_STACKS_STACK, .show = BL_SHOW_ID},
    {"function", BL_STACKS_STACK, BL_SHOW_TEXT, .spell = spell_innermost},
    {0},
};

const BlStream bl_stacks_stream = {
    .id = 6,
    .shape = BL_ROWS_INTERVALS,
    .owner = BL_OWNED_BY_ACTOR,
    .columns = BL_STACKS_COLUMNS,
    .table = "frames",
    .sql_columns = stack_columns,
};

const BlStream bl_samples_stream = {.id = 7, .columns = BL_SAMPLES_COLUMNS};
const BlStream bl_segments_stream = {.id = 8, .shape = BL_ROWS_INTERVALS, .owner = BL_OWNED_BY_NODE};
const BlStream bl_movers_stream = {.id = 9, .owner = BL_OWNED_BY_NODE, .columns = 1};
const BlStream bl_sums_stream = {.id = 10, .columns = BL_SUMS_COLUMNS};
