#include "core/store/sql/stream-tables.h"

#include "core/base/hash.h"
#include "core/store/reader-private.h"
#include "core/store/sql/stream-columns.h"
#include "core/store/tracks/cursor.h"

typedef struct {
  sqlite3_vtab base;
  BlReader *reader;
  const BlStream *stream;
  GArray *columns; /* BlStreamColumn */
} Table;

typedef struct {
  BlTrack track;
  uint32_t id;
} Owner;

typedef struct {
  sqlite3_vtab_cursor base;
  GArray *owners;
  guint next_owner;
  BlSpan span;
  BlTrackCursor rows;
  const BlRow *row;    /* NULL at the end */
  int64_t identity[3]; /* the row's owner, its time, and how many before it have those */
} Cursor;

/* What a query's limits leave. SQLite checks each row again, so these need only not be too tight. */
typedef struct {
  BlSpan span;
  int64_t id; /* or BL_UNKNOWN */
  const char *pid;
  const char *name;
} Limits;

enum { BY_ID = 'i', BY_PID = 'p', BY_NAME = 'n', NOT_BEFORE = '>', NOT_AFTER = '<', AT = '=' };

static int connect_table(sqlite3 *handle, void *model, int count, const char *const *arguments,
                         sqlite3_vtab **made, char **error) {
  Table table = *(const Table *)model;
  g_autoptr(GArray) columns = bl_stream_dup_columns(table.stream);
  g_autoptr(GString) declaration = g_string_new("CREATE TABLE x(");
  for (guint i = 0; i < columns->len; i++) {
    const BlStreamColumn *column = &g_array_index(columns, BlStreamColumn, i);
    g_string_append_printf(declaration, "%s %s%c", column->name, column->type,
                           i + 1 < columns->len ? ',' : ')');
  }
  int status = sqlite3_declare_vtab(handle, declaration->str);
  if (status == SQLITE_OK) {
    table.columns = g_steal_pointer(&columns);
    *made = g_memdup2(&table, sizeof table);
  }
  return status;
}

static int disconnect_table(sqlite3_vtab *table) {
  g_array_unref(((Table *)table)->columns);
  g_free(table);
  return SQLITE_OK;
}

static char choose_use(const Table *table, sqlite3_index_info *plan, int index) {
  const struct sqlite3_index_constraint *limit = &plan->aConstraint[index];
  if (!limit->usable || limit->iColumn < 0)
    return 0;
  BlColumnKind kind = g_array_index(table->columns, BlStreamColumn, limit->iColumn).kind;
  bool is_equal = limit->op == SQLITE_INDEX_CONSTRAINT_EQ;
  if (kind == BL_COLUMN_OWNER || kind == BL_COLUMN_OWNER_PID || kind == BL_COLUMN_OWNER_NAME) {
    if (!is_equal || g_ascii_strcasecmp(sqlite3_vtab_collation(plan, index), "BINARY") != 0)
      return 0;
    return (char[]){
        [BL_COLUMN_OWNER] = BY_ID, [BL_COLUMN_OWNER_PID] = BY_PID, [BL_COLUMN_OWNER_NAME] = BY_NAME}[kind];
  }
  if (kind != BL_COLUMN_FROM && kind != BL_COLUMN_TO)
    return 0;
  /* A span is stored at its end, which can be any time after its start. */
  bool bounds_above = table->stream->shape != BL_ROWS_SPANS || kind == BL_COLUMN_TO;
  if (is_equal || limit->op == SQLITE_INDEX_CONSTRAINT_GT || limit->op == SQLITE_INDEX_CONSTRAINT_GE)
    return is_equal && bounds_above ? AT : NOT_BEFORE;
  return bounds_above && (limit->op == SQLITE_INDEX_CONSTRAINT_LT || limit->op == SQLITE_INDEX_CONSTRAINT_LE)
             ? NOT_AFTER
             : 0;
}

static int plan_scan(sqlite3_vtab *table, sqlite3_index_info *plan) {
  g_autoptr(GString) uses = g_string_new(NULL);
  double rows = 1e8;
  for (int i = 0; i < plan->nConstraint; i++) {
    char use = choose_use((Table *)table, plan, i);
    if (!use)
      continue;
    plan->aConstraintUsage[i].argvIndex = (int)g_string_append_c(uses, use)->len;
    rows /= use == BY_ID ? 1000 : use == BY_PID || use == BY_NAME ? 50 : 4;
  }
  plan->estimatedRows = (int64_t)(plan->estimatedCost = MAX(rows, 1));
  plan->idxStr = sqlite3_mprintf("%s", uses->str);
  plan->needToFreeIdxStr = true;
  return plan->idxStr ? SQLITE_OK : SQLITE_NOMEM;
}

static Limits read_limits(const char *uses, sqlite3_value **values) {
  Limits limits = {{0, BL_TIME_MAX + 1}, .id = BL_UNKNOWN};
  for (; *uses; uses++, values++) {
    int type = sqlite3_value_type(*values);
    if (type == SQLITE_TEXT && (*uses == BY_PID || *uses == BY_NAME))
      *(*uses == BY_PID ? &limits.pid : &limits.name) = (const char *)sqlite3_value_text(*values);
    if (type != SQLITE_INTEGER && type != SQLITE_FLOAT)
      continue;
    int64_t number = CLAMP(sqlite3_value_int64(*values), 0, BL_TIME_MAX);
    limits.id = *uses == BY_ID ? number : limits.id;
    if (*uses == NOT_BEFORE || *uses == AT)
      limits.span.from_ns = MAX(limits.span.from_ns, number - 1);
    if (*uses == NOT_AFTER || *uses == AT)
      limits.span.to_ns = MIN(limits.span.to_ns, number + 2);
  }
  limits.span.to_ns = CLAMP(limits.span.to_ns, MIN(limits.span.from_ns, BL_TIME_MAX), BL_TIME_MAX);
  return limits;
}

static void find_actors(GArray *owners, BlReader *reader, const BlStream *stream, const Limits *limits) {
  BlDatabase *database = reader->database;
  bool has_id = limits->id != BL_UNKNOWN;
  sqlite3_stmt *row = BL_QUERY(database,
                               "SELECT id, node FROM (SELECT id, node, pid, name FROM processes UNION ALL "
                               "SELECT id, node, port, name FROM ports) WHERE id BETWEEN ?1 AND ?2 "
                               "AND (?3 IS NULL OR pid = ?3) AND (?4 IS NULL OR name = ?4)",
                               has_id ? limits->id : 1, has_id ? limits->id : UINT32_MAX);
  bl_bind_text(row, 3, limits->pid);
  bl_bind_text(row, 4, limits->name);
  int64_t last_node = (int64_t)bl_reader_get_recording(reader)->nodes->len - 1;
  while (bl_database_step(database, row)) {
    uint32_t id = (uint32_t)bl_column_bounded(database, row, 0, UINT32_MAX);
    Owner owner = {{stream, id, (uint32_t)bl_column_bounded(database, row, 1, last_node)}, id};
    if (!database->error)
      g_array_append_val(owners, owner);
  }
}

static void find_owners(GArray *owners, BlReader *reader, const BlStream *stream, const Limits *limits) {
  const BlRecording *recording = bl_reader_get_recording(reader);
  for (uint32_t i = 0; stream->owner == BL_OWNED_BY_SERIES && i < recording->series->len; i++) {
    const BlSeries *series = &g_array_index(recording->series, BlSeries, i);
    if ((limits->id == BL_UNKNOWN || limits->id == i + 1) &&
        (!limits->name || g_str_equal(limits->name, series->name)))
      g_array_append_vals(owners, &(Owner){{stream, series->owner, series->source}, i + 1}, 1);
  }
  for (uint32_t id = 0; stream->owner == BL_OWNED_BY_NODE && id < bl_recording_count_sources(recording); id++)
    if (limits->id == BL_UNKNOWN || limits->id == id)
      g_array_append_vals(owners, &(Owner){bl_node_track(stream, id), id}, 1);
  if (stream->owner == BL_OWNED_BY_ACTOR)
    find_actors(owners, reader, stream, limits);
}

static int open_cursor(sqlite3_vtab *table, sqlite3_vtab_cursor **made) {
  *made = g_memdup2(&(Cursor){.owners = g_array_new(FALSE, FALSE, sizeof(Owner))}, sizeof(Cursor));
  return SQLITE_OK;
}

static int close_cursor(sqlite3_vtab_cursor *base) {
  Cursor *cursor = (Cursor *)base;
  g_array_unref(cursor->owners);
  bl_track_cursor_clear(&cursor->rows);
  g_free(cursor);
  return SQLITE_OK;
}

static bool is_hidden(const BlRow *row) {
  return row->track.stream->is_hidden && row->track.stream->is_hidden(row);
}

static int advance(sqlite3_vtab_cursor *base) {
  Cursor *cursor = (Cursor *)base;
  BlReader *reader = ((Table *)base->pVtab)->reader;
  do {
    if (cursor->row)
      bl_track_cursor_advance(&cursor->rows);
    cursor->row = cursor->next_owner > 0 ? bl_track_cursor_peek(&cursor->rows) : NULL;
    if (!cursor->row && (cursor->next_owner == cursor->owners->len || !bl_reader_is_ok(reader)))
      return bl_reader_is_ok(reader) ? SQLITE_OK : SQLITE_ABORT;
    if (!cursor->row)
      bl_track_cursor_open(&cursor->rows, reader,
                           g_array_index(cursor->owners, Owner, cursor->next_owner++).track, cursor->span);
  } while (!cursor->row || is_hidden(cursor->row));
  int64_t *identity = cursor->identity;
  identity[2] =
      identity[0] == cursor->row->track.owner && identity[1] == cursor->row->span.to_ns ? identity[2] + 1 : 0;
  identity[0] = cursor->row->track.owner;
  identity[1] = cursor->row->span.to_ns;
  return SQLITE_OK;
}

static int start_scan(sqlite3_vtab_cursor *base, int number, const char *uses, int count,
                      sqlite3_value **values) {
  Cursor *cursor = (Cursor *)base;
  const Table *table = (Table *)base->pVtab;
  Limits limits = read_limits(uses, values);
  cursor->span = limits.span;
  cursor->next_owner = 0;
  cursor->row = NULL;
  cursor->identity[0] = BL_UNKNOWN;
  find_owners(g_array_set_size(cursor->owners, 0), table->reader, table->stream, &limits);
  return advance(base);
}

static int is_at_end(sqlite3_vtab_cursor *cursor) {
  return !((Cursor *)cursor)->row;
}

static int show_column(sqlite3_vtab_cursor *base, sqlite3_context *result, int column) {
  const Cursor *cursor = (Cursor *)base;
  const Table *table = (Table *)base->pVtab;
  bl_stream_column_show(result, table->reader, &g_array_index(table->columns, BlStreamColumn, column),
                        cursor->row, g_array_index(cursor->owners, Owner, cursor->next_owner - 1).id);
  return SQLITE_OK;
}

/* SQLite may serve an OR by a scan for each side, and then drops the rows that it has seen by this number. */
static int identify_row(sqlite3_vtab_cursor *base, sqlite3_int64 *id) {
  const Cursor *cursor = (Cursor *)base;
  *id = (int64_t)bl_hash(cursor->identity, sizeof cursor->identity);
  return SQLITE_OK;
}

void bl_stream_table_add(BlReader *reader, const BlStream *stream) {
  static const sqlite3_module module = {.xConnect = connect_table,
                                        .xBestIndex = plan_scan,
                                        .xDisconnect = disconnect_table,
                                        .xOpen = open_cursor,
                                        .xClose = close_cursor,
                                        .xFilter = start_scan,
                                        .xNext = advance,
                                        .xEof = is_at_end,
                                        .xColumn = show_column,
                                        .xRowid = identify_row};
  sqlite3_create_module_v2(reader->database->handle, stream->table, &module,
                           g_memdup2(&(Table){.reader = reader, .stream = stream}, sizeof(Table)), g_free);
}
