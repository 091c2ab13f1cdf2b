#include "core/export/report.h"
#include "core/features/processes/figures.h"

static const BlColumn columns[] = {
    BL_PROCESS_COLUMNS,
    {"label", NULL, BL_CELL_TEXT},
    {"entry", "Entry point", BL_CELL_NAME},
    {"behaviour", NULL, BL_CELL_TEXT},
    {"parent", "Parent", BL_CELL_TEXT},
    {"parent_node", NULL, BL_CELL_TEXT},
    {"start_ns", "Start", BL_CELL_DURATION},
    {"end_ns", "End", BL_CELL_DURATION},
    {"running_ns", "Running", BL_CELL_DURATION},
    {"active_ns", "Active", BL_CELL_DURATION},
    {"runnable_ns", "Runnable", BL_CELL_DURATION},
    {"runnable_inferred", "Inferred", BL_CELL_FLAG},
    {"waiting_ns", "Waiting", BL_CELL_DURATION},
    {"gc_ns", "GC", BL_CELL_DURATION},
    {"migrations", "Migrations", BL_CELL_COUNT},
    {"sent", "Sent", BL_CELL_COUNT},
    {"sent_bytes", NULL, BL_CELL_BYTES},
    {"received", "Received", BL_CELL_COUNT},
    {"received_bytes", NULL, BL_CELL_BYTES},
    {"exit_reason", "Exit reason", BL_CELL_TEXT},
    {0},
};

static void fill(BlTable *table, BlReader *reader, const BlReportQuery *query) {
  g_autoptr(BlRangeFigures) figures = bl_range_figures_new(reader, query->actor_list, query->range);
  uint32_t position = 0;
  for (const BlActor *process; (process = bl_report_next_actor(reader, query, false, &position));) {
    const int64_t *of = bl_range_figures_get(figures, process->id)->of;
    const BlCell cells[] = {
        BL_PROCESS_CELLS(reader, process),
        {.text = process->label},
        {.text = process->entry},
        {.text = process->behaviour},
        {.text = process->parent_pid},
        {.text = process->parent_node},
        {.number = process->start_ns},
        {.number = process->end_ns},
        {.number = of[BL_FIGURE_RUNNING_NS]},
        {.number = of[BL_FIGURE_ACTIVE_NS]},
        {.number = of[BL_FIGURE_RUNNABLE_NS]},
        {.number = process->is_runnable_inferred},
        {.number = of[BL_FIGURE_WAITING_NS]},
        {.number = of[BL_FIGURE_GC_NS]},
        {.number = of[BL_FIGURE_MIGRATIONS]},
        {.number = of[BL_FIGURE_SENT]},
        {.number = of[BL_FIGURE_SENT_BYTES]},
        {.number = of[BL_FIGURE_RECEIVED]},
        {.number = of[BL_FIGURE_RECEIVED_BYTES]},
        {.text = process->exit_reason},
    };
    bl_table_add_row(table, cells);
  }
}

const BlReport bl_processes_report = {.name = "processes",
                                      .description = "each process's times and messages",
                                      .columns = columns,
                                      .order = "running_ns,active_ns,sent",
                                      .is_by_process = true,
                                      .needs_actor_list = true,
                                      .fill = fill};
