#include "core/export/report.h"
#include "core/features/budget/bursts.h"
#include "core/features/scheduling/concurrency.h"
#include "core/features/scheduling/streams.h"
#include "core/model/origin.h"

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
    {"started", "Started", BL_CELL_TEXT},
    {"host", "Host", BL_CELL_TEXT},
    {"program", "Program", BL_CELL_TEXT},
    {"otp_release", "OTP", BL_CELL_TEXT},
    {"traced_share", "Traced", BL_CELL_SHARE},
    {"recorder_cost", "Cost of the recorder", BL_CELL_SHARE},
    {0},
};

static double mean_active(const double *means) {
  double sum = -1;
  for (unsigned column = BL_LOAD_RUNNING; column <= BL_LOAD_ACTIVE; column++)
    if (means[column] >= 0)
      sum = MAX(sum, 0) + means[column];
  return sum;
}

/* Of the node that was traced least. */
static double find_traced_share(const BlRecording *recording, const BlConcurrency *concurrency,
                                BlSpan range) {
  int64_t length_ns = bl_span_length(bl_span_clip(range, (BlSpan){0, recording->duration_ns}));
  return length_ns > 0 && recording->contents & (BL_HAS_RUNS | BL_HAS_UNSPLIT_ACTIVE)
             ? 1 - (double)concurrency->untraced_ns / (double)length_ns
             : -1;
}

static void fill(BlTable *table, BlReader *reader, const BlReportQuery *query) {
  const BlRecording *recording = bl_reader_get_recording(reader);
  BlConcurrency concurrency = bl_concurrency_measure(reader, query->range);
  g_auto(BlOrigin) origin = bl_recording_dup_origin(recording);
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
      {.text = origin.started},
      {.text = origin.hosts},
      {.text = origin.programs},
      {.text = origin.releases},
      {.mean = find_traced_share(recording, &concurrency, query->range)},
      {.mean = bl_recorder_cost(reader, query->range)},
  };
  if (bl_reader_is_ok(reader))
    bl_table_add_row(table, cells);
}

const BlReport bl_summary_report = {.name = "summary",
                                    .description =
                                        "when and where, size, mean concurrency, cost and warnings",
                                    .columns = columns,
                                    .is_single = true,
                                    .fill = fill};
