#include "core/store/catalog/top.h"

#include "core/store/reader-private.h"

enum { MOST_ROWS_OF_A_LOOK = 1000 };

void bl_top_write(BlDatabase *database, uint32_t source, const GArray *rows) {
  for (guint i = 0; i < rows->len; i++) {
    const BlTopRow *row = &g_array_index(rows, BlTopRow, i);
    sqlite3_stmt *insert =
        BL_QUERY(database,
                 "INSERT INTO top (source, time_ns, reductions, memory, mailbox, pid, name, function) "
                 "VALUES (?, ?, nullif(?, -1), nullif(?, -1), ?, ?, ?, ?)",
                 source, row->time_ns, row->reductions, row->memory, row->mailbox);
    bl_bind_text(insert, 6, row->pid);
    bl_bind_text(insert, 7, row->name);
    bl_bind_text(insert, 8, row->function);
    bl_database_step(database, insert);
  }
}

static void clear_row(gpointer data) {
  const BlTopRow *row = data;
  g_free((char *)row->pid);
  g_free((char *)row->name);
  g_free((char *)row->function);
}

static void read_look(BlDatabase *database, uint32_t id, const BlNode *source, int64_t until_ns,
                      GArray *rows) {
  sqlite3_stmt *row = BL_QUERY(database,
                               "SELECT time_ns, pid, name, function, reductions, memory, mailbox FROM top "
                               "WHERE source = ?1 AND time_ns = (SELECT max(time_ns) FROM top WHERE source = "
                               "?1 AND time_ns <= ?2) LIMIT ?3",
                               id, until_ns - source->shift_ns, MOST_ROWS_OF_A_LOOK);
  while (bl_database_step(database, row)) {
    BlTopRow read = {bl_column_bounded(database, row, 0, BL_TIME_MAX - source->shift_ns) + source->shift_ns,
                     id,
                     g_strdup(bl_column_required_text(database, row, 1)),
                     g_strdup(bl_column_required_text(database, row, 2)),
                     g_strdup(bl_column_required_text(database, row, 3)),
                     bl_column_figure(database, row, 4),
                     bl_column_figure(database, row, 5),
                     bl_column_figure(database, row, 6)};
    g_array_append_val(rows, read);
  }
}

static int compare_rows(gconstpointer first, gconstpointer second) {
  const BlTopRow *a = first;
  const BlTopRow *b = second;
  return a->reductions != b->reductions ? BL_COMPARE(b->reductions, a->reductions)
                                        : BL_COMPARE(b->memory, a->memory);
}

GArray *bl_reader_dup_top(BlReader *reader, BlSpan range) {
  const BlRecording *recording = bl_reader_get_recording(reader);
  GArray *rows = g_array_new(FALSE, FALSE, sizeof(BlTopRow));
  g_array_set_clear_func(rows, clear_row);
  int64_t until_ns = MIN(range.to_ns, recording->duration_ns);
  for (uint32_t id = recording->nodes->len; id < bl_recording_count_sources(recording); id++) {
    const BlNode *source = bl_recording_source(recording, id);
    /* A node that has been gone for a while has no processes. */
    if (source->contents & BL_HAS_TOP &&
        until_ns <= source->shift_ns + source->duration_ns + source->interval_ns + 2 * BL_SECOND_NS)
      read_look(reader->database, id, source, until_ns, rows);
  }
  g_array_sort(rows, compare_rows);
  return rows;
}

static int compare_by_figure(gconstpointer first, gconstpointer second, gpointer order) {
  const BlTopRow *a = first;
  const BlTopRow *b = second;
  guint index = GPOINTER_TO_UINT(order);
  return BL_COMPARE(((int64_t[]){b->reductions, b->memory, b->mailbox})[index],
                    ((int64_t[]){a->reductions, a->memory, a->mailbox})[index]);
}

void bl_top_sort(GArray *rows, BlTopOrder order) {
  g_array_sort_with_data(rows, compare_by_figure, GUINT_TO_POINTER(order));
}
