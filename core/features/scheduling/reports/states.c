#include "core/export/report.h"
#include "core/features/scheduling/cause.h"
#include "core/features/scheduling/streams.h"
#include "core/store/tracks/tracks.h"

static const BlColumn columns[] = {
    BL_PROCESS_COLUMNS,
    {"state", "State", BL_CELL_TEXT},
    {"gc", "GC", BL_CELL_FLAG},
    {"inferred", "Inferred", BL_CELL_FLAG},
    {"from_ns", "From", BL_CELL_TIME},
    {"to_ns", "To", BL_CELL_TIME},
    {"duration_ns", "Duration", BL_CELL_DURATION},
    {"scheduler", "Scheduler", BL_CELL_NUMBER},
    {"function", "Waits in", BL_CELL_NAME},
    {"cause", "Cause", BL_CELL_TEXT},
    {"waker_pid", "Waker", BL_CELL_TEXT},
    {"waker_name", "Its name", BL_CELL_NAME},
    {"label", "Message", BL_CELL_TEXT},
    {"blocked", "Blocked", BL_CELL_FLAG},
    {"awaited_pid", "On", BL_CELL_TEXT},
    {0},
};

typedef struct {
  BlTable *table;
  BlReader *reader;
  const BlActor *process;
  BlSpan range;
} Listing;

static bool add_span(const BlRow *row, gpointer data) {
  const Listing *listing = data;
  BlSpan span = bl_span_clip(row->span, listing->range);
  BlState state = bl_flags_state(row->values[BL_STATES_FLAGS]);
  if (state == BL_STATE_ABSENT || bl_span_length(span) == 0)
    return true;
  BlStoredCause cause = bl_cause_of_row(row);
  const BlActor *awaited = bl_reader_get_actor(listing->reader, row->values[BL_STATES_AWAITED]);
  const char *awaited_pid = awaited ? awaited->pid : NULL;
  const BlActor *waker = bl_reader_get_actor(listing->reader, cause.waker);
  const BlCell cells[] = {
      BL_PROCESS_CELLS(listing->reader, listing->process),
      {.text = bl_state_name(state)},
      {.number = (row->values[BL_STATES_FLAGS] & BL_FLAG_IN_GC) != 0},
      {.number = state == BL_STATE_RUNNABLE && cause.is_inferred},
      {.number = span.from_ns},
      {.number = span.to_ns},
      {.number = bl_span_length(span)},
      {.number =
           state == BL_STATE_RUNNING ? (int64_t)(uint16_t)row->values[BL_STATES_SCHEDULER] - 1 : BL_UNKNOWN},
      {.text = bl_reader_get_function_name(listing->reader, row->values[BL_STATES_FUNCTION])},
      {.text = bl_cause_name(cause.cause)},
      {.text = waker ? waker->pid : NULL},
      {.text = waker ? waker->name : NULL},
      {.text = bl_reader_get_label(listing->reader, cause.label)},
      {.number = (row->values[BL_STATES_FLAGS] & BL_FLAG_BLOCKED) != 0},
      {.text = awaited_pid},
  };
  bl_table_add_row(listing->table, cells);
  return true;
}

static void fill(BlTable *table, BlReader *reader, const BlReportQuery *query) {
  Listing listing = {table, reader, NULL, query->range};
  for (uint32_t position = 0; (listing.process = bl_report_next_actor(reader, query, false, &position));)
    bl_track_visit(reader, bl_actor_track(listing.process, &bl_states_stream), query->range, add_span,
                   &listing);
}

const BlReport bl_states_report = {.name = "states",
                                   .description = "every span of running, runnable or waiting",
                                   .columns = columns,
                                   .needs_actor_list = true,
                                   .fill = fill};
