#include "core/export/report.h"
#include "core/features/scheduling/concurrency.h"
#include "core/features/scheduling/streams.h"

static const BlColumn columns[] = {
    {"title", "Recording", BL_CELL_TEXT},
    {"records", "Records", BL_CELL_COUNT},
    {"duration_ns", "Duration", BL_CELL_TIME},
    {"nodes", "Nodes", BL_CELL_COUNT},
    {"processes", "Processes", BL_CELL_COUNT},
    {"ports", "Ports", BL_CELL_COUNT},
    {"schedulers", "Schedulers", BL_CELL_COUNT},
    {"samples", "Samples", BL_CELL_AMOUNT},
    {"mean_running", "Mean running", BL_CELL_MEAN},
    {"mean_runnable", "Mean runnable", BL_CELL_MEAN},
    {"mean_active", "Mean active", BL_CELL_MEAN},
    {"mean_active_schedulers", "Mean active schedulers", BL_CELL_MEAN},
    {"paired_messages", "Paired messages", BL_CELL_COUNT},
    {"unpaired_sends", "Unpaired sends", BL_CELL_COUNT},
    {"unpaired_receives", "Unpaired receives", BL_CELL_COUNT},
    {"warnings", "Warnings", BL_CELL_WARNINGS},
    {0},
};

static double mean_active(const double *means) {
  double sum = -1;
  for (unsigned column = BL_LOAD_RUNNING; column <= BL_LOAD_ACTIVE; column++)
    if (means[column] >= 0)
      sum = MAX(sum, 0) + means[column];
  return sum;
}

static void fill(BlTable *table, BlReader *reader, const BlReportQuery *query) {
  const BlRecording *recording = bl_reader_get_recording(reader);
  BlConcurrency concurrency = bl_concurrency_measure(reader, query->range);
  const BlCell cells[] = {
      {.text = recording->title},
      {.number = recording->records},
      {.number = recording->duration_ns},
      {.number = recording->nodes->len > 0 ? recording->nodes->len : recording->other_nodes->len},
      {.number = recording->processes},
      {.number = recording->ports},
      {.number = recording->schedulers},
      {.mean = bl_recording_count_samples(recording)},
      {.mean = concurrency.mean[BL_LOAD_RUNNING]},
      {.mean = concurrency.mean[BL_LOAD_RUNNABLE]},
      {.mean = mean_active(concurrency.mean)},
      {.mean = concurrency.mean[BL_LOAD_SCHEDULERS]},
      {.number = recording->paired_messages},
      {.number = recording->unpaired_sends},
      {.number = recording->unpaired_receives},
      {.warnings = recording->warnings},
  };
  if (bl_reader_is_ok(reader))
    bl_table_add_row(table, cells);
}

const BlReport bl_summary_report = {.name = "summary",
                                    .description = "size, duration, mean concurrency and warnings",
                                    .columns = columns,
                                    .is_single = true,
                                    .fill = fill};
