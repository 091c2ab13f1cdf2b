#include "core/store/catalog/bookmarks.h"
#include "core/export/report.h"

static const BlColumn columns[] = {
    {"node", NULL, BL_CELL_TEXT},
    {"number", "Number", BL_CELL_NUMBER},
    {"from_ns", "From", BL_CELL_TIME},
    {"to_ns", "To", BL_CELL_TIME},
    {"pid", "Pid", BL_CELL_TEXT},
    {"note", "Note", BL_CELL_TEXT},
    {0},
};

static void fill(BlTable *table, BlReader *reader, const BlReportQuery *query) {
  for (guint i = 0; i < query->bookmarks->len; i++) {
    const BlBookmark *bookmark = &g_array_index(query->bookmarks, BlBookmark, i);
    const BlCell cells[] = {
        {.text = bookmark->node},         {.number = i + 1},       {.number = bookmark->span.from_ns},
        {.number = bookmark->span.to_ns}, {.text = bookmark->pid}, {.text = bookmark->note}};
    bl_table_add_row(table, cells);
  }
}

const BlReport bl_bookmarks_report = {.name = "bookmarks",
                                      .description = "your notes on ranges and processes",
                                      .columns = columns,
                                      .fill = fill,
                                      .input = BL_REPORT_ON_BOOKMARKS};
