#include "core/export/report.h"
#include "core/features/messages/traffic.h"

static const BlColumn columns[] = {
    {"node", NULL, BL_CELL_TEXT},
    {"from", "From", BL_CELL_TEXT},
    {"from_name", "Name", BL_CELL_NAME},
    {"to_node", NULL, BL_CELL_TEXT},
    {"to", "To", BL_CELL_TEXT},
    {"to_name", "Name", BL_CELL_NAME},
    {"count", "Messages", BL_CELL_COUNT},
    {"bytes", "Size", BL_CELL_BYTES},
    {"mean_bytes", "Mean size", BL_CELL_BYTES},
    {"cut_sizes", NULL, BL_CELL_COUNT},
    {0},
};

static void add_sender(BlTable *table, BlReader *reader, const BlReportQuery *query, const BlActor *sender) {
  g_autoptr(GArray) receivers = bl_traffic_find_receivers(reader, sender, query->range, false);
  for (guint i = 0; i < receivers->len; i++) {
    const BlTally *tally = &g_array_index(receivers, BlTally, i);
    const BlActor *to = &query->actor_list->actors[tally->peer < query->actor_list->limit ? tally->peer : 0];
    const BlCell cells[] = {
        BL_PROCESS_CELLS(reader, sender),
        {.text = to->id ? bl_recording_node(bl_reader_get_recording(reader), to->node)->name : NULL},
        {.text = to->pid},
        {.text = to->name},
        {.number = tally->count},
        {.number = tally->bytes},
        {.number = bl_mean(tally->bytes, tally->count)},
        {.number = tally->cut_sizes},
    };
    bl_table_add_row(table, cells);
  }
}

static void fill(BlTable *table, BlReader *reader, const BlReportQuery *query) {
  for (int is_port = 0; is_port <= 1; is_port++) {
    uint32_t position = 0;
    for (const BlActor *sender; (sender = bl_report_next_actor(reader, query, is_port, &position));)
      add_sender(table, reader, query, sender);
  }
}

const BlReport bl_messages_report = {.name = "messages",
                                     .description = "how many messages each process sent to each other",
                                     .columns = columns,
                                     .order = "count",
                                     .needs_actor_list = true,
                                     .fill = fill};
