#include "core/export/report.h"
#include "core/features/messages/calls.h"

static const BlColumn columns[] = {
    BL_PROCESS_COLUMNS,
    {"label", "Request", BL_CELL_TEXT},
    {"count", "Calls", BL_CELL_COUNT},
    {"mean_ns", "Mean", BL_CELL_DURATION},
    {"p50_ns", "p50", BL_CELL_DURATION},
    {"p90_ns", "p90", BL_CELL_DURATION},
    {"p99_ns", "p99", BL_CELL_DURATION},
    {"max_ns", "Longest", BL_CELL_DURATION},
    {"most_outstanding", "Most outstanding", BL_CELL_COUNT},
    {0},
};

static void fill(BlTable *table, BlReader *reader, const BlReportQuery *query) {
  uint32_t position = 0;
  for (const BlActor *process; (process = bl_report_next_actor(reader, query, false, &position));) {
    g_autoptr(BlCalls) calls = bl_calls_find(reader, process, query->range);
    for (guint i = 0; i < calls->by_label->len; i++) {
      const BlLatency *latency = &g_array_index(calls->by_label, BlLatency, i);
      const BlCell cells[] = {
          BL_PROCESS_CELLS(reader, process),   {.text = bl_reader_get_label(reader, latency->label)},
          {.number = latency->count},          {.number = bl_mean(latency->total_ns, latency->count)},
          {.number = latency->p50_ns},         {.number = latency->p90_ns},
          {.number = latency->p99_ns},         {.number = latency->max_ns},
          {.number = calls->most_outstanding},
      };
      bl_table_add_row(table, cells);
    }
  }
}

const BlReport bl_latency_report = {.name = "latency",
                                    .description = "how long each process took to answer each kind of call",
                                    .columns = columns,
                                    .order = "p99_ns",
                                    .is_by_process = true,
                                    .needs_actor_list = true,
                                    .fill = fill};
