#include "core/features/scheduling/waits.h"
#include "core/export/report.h"

static const BlColumn columns[] = {
    BL_PROCESS_COLUMNS,
    {"function", "Waited in", BL_CELL_NAME},
    {"count", "Times", BL_CELL_COUNT},
    {"total_ns", "Total", BL_CELL_DURATION},
    {"mean_ns", "Mean", BL_CELL_DURATION},
    {"max_ns", "Longest", BL_CELL_DURATION},
    {0},
};

static void fill(BlTable *table, BlReader *reader, const BlReportQuery *query) {
  uint32_t position = 0;
  for (const BlActor *process; (process = bl_report_next_actor(reader, query, false, &position));) {
    g_autoptr(GArray) waits = bl_waits_find(reader, process, query->range);
    for (guint i = 0; i < waits->len; i++) {
      const BlWait *wait = &g_array_index(waits, BlWait, i);
      bl_table_add_row(table, (const BlCell[]){BL_PROCESS_CELLS(reader, process),
                                               {.text = wait->function},
                                               {.number = wait->times},
                                               {.number = wait->total_ns},
                                               {.number = bl_mean(wait->total_ns, wait->times)},
                                               {.number = wait->longest_ns}});
    }
  }
}

const BlReport bl_waits_report = {.name = "waits",
                                  .description = "where each process waited, how often and how long",
                                  .columns = columns,
                                  .order = "count,total_ns",
                                  .is_by_process = true,
                                  .needs_actor_list = true,
                                  .fill = fill};
