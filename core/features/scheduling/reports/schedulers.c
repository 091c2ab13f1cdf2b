#include "core/export/report.h"
#include "core/features/scheduling/concurrency.h"

static const BlColumn columns[] = {
    {"node", NULL, BL_CELL_TEXT},
    {"scheduler", "Scheduler", BL_CELL_NUMBER},
    {"dirty", "Dirty", BL_CELL_FLAG},
    {"running_ns", "Running", BL_CELL_DURATION},
    {"active_ns", "Awake", BL_CELL_DURATION},
    {"utilisation", "Utilisation", BL_CELL_MEAN},
    {0},
};

static void add_scheduler(BlTable *table, BlReader *reader, uint32_t node, uint32_t number, BlSpan range) {
  BlSchedulerUse use = bl_scheduler_use(reader, node, number, range);
  int64_t busy_ns = use.running_ns == BL_UNKNOWN ? use.active_ns : use.running_ns;
  const BlCell cells[] = {
      {.text = bl_recording_node(bl_reader_get_recording(reader), node)->name},
      {.number = number},
      {.number = number == BL_DIRTY_SCHEDULER},
      {.number = use.running_ns},
      {.number = use.active_ns},
      {.mean = use.range_ns > 0 ? (double)busy_ns / (double)use.range_ns : -1},
  };
  if (bl_reader_is_ok(reader))
    bl_table_add_row(table, cells);
}

static void fill(BlTable *table, BlReader *reader, const BlReportQuery *query) {
  const BlRecording *recording = bl_reader_get_recording(reader);
  for (uint32_t id = 0; id < recording->nodes->len; id++) {
    const BlNode *node = bl_recording_node(recording, id);
    for (uint32_t number = 1; number <= node->schedulers; number++)
      add_scheduler(table, reader, id, number, query->range);
    if (node->contents & BL_HAS_DIRTY_RUNS)
      add_scheduler(table, reader, id, BL_DIRTY_SCHEDULER, query->range);
  }
}

const BlReport bl_schedulers_report = {
    .name = "schedulers", .description = "how busy each scheduler was", .columns = columns, .fill = fill};
