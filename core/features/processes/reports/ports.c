#include "core/export/report.h"
#include "core/features/processes/figures.h"

static const BlColumn columns[] = {
    {"node", NULL, BL_CELL_TEXT},
    {"port", "Port", BL_CELL_TEXT},
    {"name", "Name", BL_CELL_TEXT},
    {"driver", "Driver", BL_CELL_TEXT},
    {"owner", "Owner", BL_CELL_TEXT},
    {"start_ns", "Opened", BL_CELL_DURATION},
    {"end_ns", "Closed", BL_CELL_DURATION},
    {"running_ns", "Running", BL_CELL_DURATION},
    {"active_ns", "Active", BL_CELL_DURATION},
    {"sent", "Sent", BL_CELL_COUNT},
    {"sent_bytes", "Sent size", BL_CELL_BYTES},
    {"received", "Received", BL_CELL_COUNT},
    {"received_bytes", "Received size", BL_CELL_BYTES},
    {"exit_reason", "Reason", BL_CELL_TEXT},
    {0},
};

static void fill(BlTable *table, BlReader *reader, const BlReportQuery *query) {
  uint32_t position = 0;
  for (const BlActor *port; (port = bl_report_next_actor(reader, query, true, &position));) {
    BlFigures figures = bl_actor_figures(reader, port, query->range);
    const BlCell cells[] = {
        BL_PROCESS_CELLS(reader, port),
        {.text = port->entry},
        {.text = port->parent_pid},
        {.number = port->start_ns},
        {.number = port->end_ns},
        {.number = figures.of[BL_FIGURE_RUNNING_NS]},
        {.number = figures.of[BL_FIGURE_ACTIVE_NS]},
        {.number = figures.of[BL_FIGURE_SENT]},
        {.number = figures.of[BL_FIGURE_SENT_BYTES]},
        {.number = figures.of[BL_FIGURE_RECEIVED]},
        {.number = figures.of[BL_FIGURE_RECEIVED_BYTES]},
        {.text = port->exit_reason},
    };
    bl_table_add_row(table, cells);
  }
}

const BlReport bl_ports_report = {.name = "ports",
                                  .description = "each port's lifetime, driver, owner and activity",
                                  .columns = columns,
                                  .order = "active_ns,sent",
                                  .needs_actor_list = true,
                                  .fill = fill};
