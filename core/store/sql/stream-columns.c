#include "core/store/sql/stream-columns.h"

static void add(GArray *columns, const char *name, const char *type, BlColumnKind kind) {
  g_array_append_vals(columns, &(BlStreamColumn){name, type, kind, NULL}, 1);
}

static void add_owner(GArray *columns, BlOwnerKind owner) {
  g_assert(owner != BL_OWNED_BY_OTHER);
  if (owner == BL_OWNED_BY_ACTOR) {
    add(columns, "process", "INTEGER", BL_COLUMN_OWNER);
    add(columns, "pid", "TEXT", BL_COLUMN_OWNER_PID);
    add(columns, "name", "TEXT", BL_COLUMN_OWNER_NAME);
  } else if (owner == BL_OWNED_BY_SERIES) {
    add(columns, "series", "INTEGER", BL_COLUMN_OWNER);
    add(columns, "name", "TEXT", BL_COLUMN_OWNER_NAME);
    add(columns, "unit", "TEXT", BL_COLUMN_OWNER_UNIT);
  } else {
    add(columns, "node", "INTEGER", BL_COLUMN_OWNER);
  }
}

static const char *type_of(BlShow show) {
  if (show == BL_SHOW_REAL)
    return "REAL";
  return show == BL_SHOW_PID || show == BL_SHOW_NAME || show == BL_SHOW_TEXT ? "TEXT" : "INTEGER";
}

GArray *bl_stream_dup_columns(const BlStream *stream) {
  GArray *columns = g_array_new(FALSE, FALSE, sizeof(BlStreamColumn));
  add_owner(columns, stream->owner);
  if (stream->shape == BL_ROWS_POINTS) {
    add(columns, "time_ns", "INTEGER", BL_COLUMN_TO);
  } else {
    add(columns, "from_ns", "INTEGER", BL_COLUMN_FROM);
    add(columns, "to_ns", "INTEGER", BL_COLUMN_TO);
    add(columns, "duration_ns", "INTEGER", BL_COLUMN_DURATION);
  }
  for (const BlSqlColumn *own = stream->sql_columns; own->name; own++)
    g_array_append_vals(columns, &(BlStreamColumn){own->name, type_of(own->show), BL_COLUMN_STORED, own}, 1);
  return columns;
}

static const char *name_actor(BlReader *reader, uint64_t id, bool by_pid) {
  const BlActor *actor = bl_reader_get_actor(reader, id);
  return !actor ? NULL : by_pid ? actor->pid : actor->name;
}

static const char *describe_owner(BlReader *reader, BlColumnKind kind, const BlRow *row, uint32_t owner) {
  if (row->track.stream->owner == BL_OWNED_BY_ACTOR)
    return name_actor(reader, owner, kind == BL_COLUMN_OWNER_PID);
  const BlSeries *series = &g_array_index(bl_reader_get_recording(reader)->series, BlSeries, owner - 1);
  return kind == BL_COLUMN_OWNER_UNIT ? series->unit : series->name;
}

static void show_stored(sqlite3_context *result, BlReader *reader, const BlSqlColumn *column,
                        uint64_t value) {
  switch (column->show) {
  case BL_SHOW_NUMBER:
  case BL_SHOW_ID:
  case BL_SHOW_LESS_ONE:
    if (value || column->show == BL_SHOW_NUMBER)
      sqlite3_result_int64(result, (int64_t)(value - (column->show == BL_SHOW_LESS_ONE)));
    break;
  case BL_SHOW_FLAG:
    sqlite3_result_int(result, (value & column->flag) != 0);
    break;
  case BL_SHOW_REAL:
    sqlite3_result_double(result, bl_real_decode(value));
    break;
  case BL_SHOW_PID:
  case BL_SHOW_NAME:
    sqlite3_result_text(result, name_actor(reader, value, column->show == BL_SHOW_PID), -1, SQLITE_STATIC);
    break;
  case BL_SHOW_TEXT:
    sqlite3_result_text(result, column->spell(reader, value), -1, SQLITE_STATIC);
  }
}

void bl_stream_column_show(sqlite3_context *result, BlReader *reader, const BlStreamColumn *column,
                           const BlRow *row, uint32_t owner) {
  BlSpan span = bl_row_span(row);
  switch (column->kind) {
  case BL_COLUMN_OWNER:
    sqlite3_result_int64(result, owner);
    break;
  case BL_COLUMN_OWNER_PID:
  case BL_COLUMN_OWNER_NAME:
  case BL_COLUMN_OWNER_UNIT:
    sqlite3_result_text(result, describe_owner(reader, column->kind, row, owner), -1, SQLITE_STATIC);
    break;
  case BL_COLUMN_FROM:
    sqlite3_result_int64(result, span.from_ns);
    break;
  case BL_COLUMN_TO:
    sqlite3_result_int64(result, span.to_ns);
    break;
  case BL_COLUMN_DURATION:
    sqlite3_result_int64(result, span.to_ns - span.from_ns);
    break;
  case BL_COLUMN_STORED:
    show_stored(result, reader, column->stored, row->values[column->stored->index]);
  }
}
