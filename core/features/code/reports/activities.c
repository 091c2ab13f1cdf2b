#include "core/export/report.h"
#include "core/features/code/activations.h"

static const BlColumn columns[] = {
    BL_PROCESS_COLUMNS,
    {"depth", "Depth", BL_CELL_NUMBER},
    {"from_ns", "From", BL_CELL_TIME},
    {"to_ns", "To", BL_CELL_TIME},
    {"duration_ns", "Duration", BL_CELL_DURATION},
    {"has_call", "Call seen", BL_CELL_FLAG},
    {"has_return", "Return seen", BL_CELL_FLAG},
    {"function", "Function", BL_CELL_NAME},
    {0},
};

typedef struct {
  BlTable *table;
  BlReader *reader;
} Listing;

static void add_call(const BlActivation *call, gpointer data) {
  const Listing *listing = data;
  const BlActor *process = bl_reader_get_actor(listing->reader, call->process);
  const BlCell cells[] = {
      BL_PROCESS_CELLS(listing->reader, process),
      {.number = call->depth},
      {.number = call->span.from_ns},
      {.number = call->span.to_ns},
      {.number = bl_span_length(call->span)},
      {.number = call->has_start},
      {.number = call->has_end},
      {.text = bl_reader_get_function_name(listing->reader, call->function)},
  };
  bl_table_add_row(listing->table, cells);
}

static void fill(BlTable *table, BlReader *reader, const BlReportQuery *query) {
  BlProfileQuery wanted = bl_report_dup_profile_query(query);
  bl_activations_visit_all(reader, &wanted,
                           &(BlActivationVisitor){NULL, add_call, &(Listing){table, reader}});
  bl_profile_query_clear(&wanted);
}

const BlReport bl_activities_report = {.name = "activities",
                                       .description = "every function call that overlaps the range",
                                       .columns = columns,
                                       .fill = fill,
                                       .need = BL_NEEDS_CALL_TIMES};
