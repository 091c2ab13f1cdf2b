#include "core/features/scheduling/migrations.h"
#include "core/export/report.h"
#include "core/features/cluster/streams.h"
#include "core/features/cluster/transfer-sums.h"

static const BlColumn columns[] = {
    BL_PROCESS_COLUMNS,           {"time_ns", "Time", BL_CELL_TIME},  {"from", "From", BL_CELL_NUMBER},
    {"to", "To", BL_CELL_NUMBER}, {"count", "Count", BL_CELL_NUMBER}, {0},
};

typedef struct {
  BlTable *table;
  const BlRecording *recording;
} Listing;

/* The recorder sums the moves of an interval, and so names no process. */
static bool add_logged(const BlRow *row, gpointer data) {
  const Listing *listing = data;
  const BlNode *log = bl_recording_source(listing->recording, row->track.node);
  bool is_sum = log->contents & BL_HAS_NODE_CLOCK;
  BlFlow move = bl_transfer_flow(row);
  uint64_t pid = row->values[BL_TRANSFER_LABEL];
  g_autofree char *text = g_strdup_printf("<0.%u.%u>", (uint32_t)pid, (uint32_t)(pid >> 32));
  if (move.from > 0)
    bl_table_add_row(listing->table, (const BlCell[]){{.text = is_sum ? log->name : "nonode@nohost"},
                                                      {.text = is_sum ? NULL : text},
                                                      {.text = NULL},
                                                      {.number = row->span.to_ns},
                                                      {.number = move.from},
                                                      {.number = move.to},
                                                      {.number = move.count}});
  return true;
}

static void fill(BlTable *table, BlReader *reader, const BlReportQuery *query) {
  if (!query->actors)
    bl_stream_visit(reader, &bl_migrations_stream, query->range, add_logged,
                    &(Listing){table, bl_reader_get_recording(reader)});
  uint32_t position = 0;
  for (const BlActor *process; (process = bl_report_next_actor(reader, query, false, &position));) {
    g_autoptr(GArray) migrations = bl_migrations_find(reader, process, query->range, G_MAXUINT);
    for (guint i = 0; i < migrations->len; i++) {
      const BlMigration *migration = &g_array_index(migrations, BlMigration, i);
      bl_table_add_row(table, (const BlCell[]){BL_PROCESS_CELLS(reader, process),
                                               {.number = migration->time_ns},
                                               {.number = migration->from},
                                               {.number = migration->to},
                                               {.number = 1}});
    }
  }
}

const BlReport bl_migrations_report = {.name = "migrations",
                                       .description = "each move from one scheduler to another",
                                       .columns = columns,
                                       .needs_actor_list = true,
                                       .fill = fill};
