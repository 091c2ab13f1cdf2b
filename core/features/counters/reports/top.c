#include "core/store/catalog/top.h"
#include "core/export/report.h"

static const BlColumn columns[] = {
    BL_PROCESS_COLUMNS,
    {"reductions_per_second", "Reductions a second", BL_CELL_COUNT},
    {"memory_bytes", "Memory", BL_CELL_BYTES},
    {"mailbox", "Mailbox", BL_CELL_COUNT},
    {"function", "Current function", BL_CELL_NAME},
    {"time_ns", NULL, BL_CELL_TIME},
    {0},
};

static void fill(BlTable *table, BlReader *reader, const BlReportQuery *query) {
  g_autoptr(GArray) rows = bl_reader_dup_top(reader, query->range);
  for (guint i = 0; i < rows->len && bl_reader_is_ok(reader); i++) {
    const BlTopRow *row = &g_array_index(rows, BlTopRow, i);
    bl_table_add_row(
        table,
        (const BlCell[]){{.text = bl_recording_source(bl_reader_get_recording(reader), row->source)->name},
                         {.text = row->pid},
                         {.text = row->name},
                         {.number = row->reductions},
                         {.number = row->memory},
                         {.number = row->mailbox},
                         {.text = row->function},
                         {.number = row->time_ns}});
  }
}

const BlReport bl_top_report = {.name = "top",
                                .description =
                                    "the busiest and largest processes at the range's end, if watched",
                                .columns = columns,
                                .fill = fill};
