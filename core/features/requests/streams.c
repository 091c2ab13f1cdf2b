#include "core/features/requests/streams.h"

#include "core/store/workspace.h"

const char *const bl_outcome_names[BL_N_OUTCOMES] = {"ok", "error", "unfinished", "unstarted", "repeated"};

static const char *spell_outcome(BlReader *reader, uint64_t stored) {
  return bl_outcome_names[bl_span_outcome(stored)];
}

static const BlSqlColumn columns[] = {
    {"name", BL_SPANS_NAME, BL_SHOW_TEXT, .spell = bl_reader_get_label},
    {"process", BL_SPANS_PROCESS, .show = BL_SHOW_ID},
    {"pid", BL_SPANS_PROCESS, .show = BL_SHOW_PID},
    {"span", BL_SPANS_ID, .show = BL_SHOW_ID},
    {"parent_span", BL_SPANS_PARENT, .show = BL_SHOW_ID},
    {"outcome", BL_SPANS_OUTCOME, BL_SHOW_TEXT, .spell = spell_outcome},
    {"not_nested", BL_SPANS_OUTCOME, BL_SHOW_FLAG, .flag = BL_SPAN_FLAG_NOT_NESTED},
    {0},
};

const BlStream bl_spans_stream = {
    .id = 18,
    .shape = BL_ROWS_SPANS,
    .owner = BL_OWNED_BY_NODE,
    .columns = BL_SPANS_COLUMNS,
    .table = "spans",
    .sql_columns = columns,
};
