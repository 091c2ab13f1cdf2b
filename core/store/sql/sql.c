#include "core/store/sql/sql.h"

#include "core/base/error.h"
#include "core/store/reader-private.h"
#include "core/store/sql/stream-tables.h"

#include <math.h>

enum { STEPS_BETWEEN_CHECKS = 10000 };

const BlSqlNote bl_sql_examples[] = {
    {"Running time by entry point",
     "SELECT entry, count(*) AS processes, sum(running_ns) / 1e6 AS running_ms\n"
     "FROM processes GROUP BY entry ORDER BY running_ms DESC"},
    {"The slowest calls", "SELECT name, pid, label, from_ns, duration_ns\n"
                          "FROM calls ORDER BY duration_ns DESC LIMIT 20"},
    {"Messages by label", "SELECT label, count(*) AS messages, sum(bytes) AS bytes\n"
                          "FROM messages WHERE direction = 'send' GROUP BY label ORDER BY messages DESC"},
    {"The longest runs", "SELECT name, pid, scheduler, from_ns, duration_ns\n"
                         "FROM states WHERE state = 'running' ORDER BY duration_ns DESC LIMIT 20"},
    {"Where processes wait",
     "SELECT function, count(*) AS waits, sum(duration_ns) / 1e6 AS waiting_ms\n"
     "FROM states WHERE state = 'waiting' GROUP BY function ORDER BY waiting_ms DESC"},
    {"Exits by reason", "SELECT entry, exit_reason, count(*) AS exits\n"
                        "FROM processes WHERE exit_reason IS NOT NULL GROUP BY 1, 2 ORDER BY exits DESC"},
    {0},
};

struct BlSql {
  BlReader *reader;
  sqlite3_stmt *statement;
  GPtrArray *columns;
  BlSqlValue *values;
  GPtrArray *texts; /* of the row */
  GError *error;
};

static int allow_reading(void *data, int action, const char *first, const char *second, const char *schema,
                         const char *trigger) {
  bool describes = action == SQLITE_PRAGMA && g_ascii_strcasecmp(first, "table_info") == 0;
  /* Declaring a virtual table is checked as if it wrote to the schema, on a connection that cannot write. */
  bool declares = action == SQLITE_UPDATE && g_str_equal(first, "sqlite_master");
  return declares || action == SQLITE_SELECT || action == SQLITE_READ || action == SQLITE_FUNCTION ||
                 action == SQLITE_RECURSIVE || describes
             ? SQLITE_OK
             : SQLITE_DENY;
}

/* The cancellation becomes the reader's error before an interrupted read could pass for damage. */
static int is_cancelled(void *reader) {
  return !bl_reader_is_ok(reader);
}

static void fail(BlSql *sql) {
  sqlite3 *handle = sql->reader->database->handle;
  g_autofree char *cause = g_utf8_make_valid(sqlite3_errmsg(handle), -1);
  bl_fail(&sql->error, BL_ERROR_INPUT, "The query on %s failed: %s.",
          bl_workspace_get_name(sql->reader->workspace),
          sqlite3_errcode(handle) == SQLITE_AUTH || strstr(cause, "may not be modified")
              ? "a query can only read"
              : cause);
}

static void prepare(BlSql *sql, const char *text) {
  sqlite3 *handle = sql->reader->database->handle;
  const char *rest = NULL;
  sqlite3_stmt *second = NULL;
  if (sqlite3_prepare_v2(handle, text, -1, &sql->statement, &rest) != SQLITE_OK)
    fail(sql);
  else if (!sql->statement)
    bl_fail(&sql->error, BL_ERROR_USAGE, "The query is empty.");
  else if (!sqlite3_stmt_readonly(sql->statement) || sqlite3_column_count(sql->statement) == 0)
    bl_fail(&sql->error, BL_ERROR_INPUT, "A query can only read.");
  else if (sqlite3_prepare_v2(handle, rest, -1, &second, NULL) != SQLITE_OK || second)
    bl_fail(&sql->error, BL_ERROR_USAGE, "Give one query at a time.");
  sqlite3_finalize(second);
}

static void name_columns(BlSql *sql) {
  for (int i = 0; i < sqlite3_column_count(sql->statement); i++) {
    g_autofree char *given = g_utf8_make_valid(sqlite3_column_name(sql->statement, i), -1);
    char *name = g_strdup(given);
    for (int copy = 2; g_ptr_array_find_with_equal_func(sql->columns, name, g_str_equal, NULL); copy++) {
      g_free(name);
      name = g_strdup_printf("%s:%d", given, copy);
    }
    g_ptr_array_add(sql->columns, name);
  }
  sql->values = g_new0(BlSqlValue, sql->columns->len);
}

BlSql *bl_sql_start(BlReader *reader, const BlStream *const *streams, const char *text, GError **error) {
  g_autoptr(BlSql) sql = g_new(BlSql, 1);
  *sql = (BlSql){reader, .columns = g_ptr_array_new_null_terminated(8, g_free, TRUE),
                 .texts = g_ptr_array_new_with_free_func(g_free)};
  sqlite3 *handle = reader->database->handle;
  for (; *streams; streams++)
    if ((*streams)->table)
      bl_stream_table_add(reader, *streams);
  sqlite3_set_authorizer(handle, allow_reading, NULL);
  sqlite3_progress_handler(handle, STEPS_BETWEEN_CHECKS, is_cancelled, reader);
  prepare(sql, text);
  if (!bl_sql_check(sql, error))
    return NULL;
  name_columns(sql);
  return g_steal_pointer(&sql);
}

void bl_sql_free(BlSql *sql) {
  sqlite3 *handle = sql->reader->database->handle;
  sqlite3_finalize(sql->statement);
  sqlite3_progress_handler(handle, 0, NULL, NULL);
  sqlite3_set_authorizer(handle, NULL, NULL);
  sqlite3_drop_modules(handle, NULL);
  g_ptr_array_unref(sql->columns);
  g_ptr_array_unref(sql->texts);
  g_free(sql->values);
  g_clear_error(&sql->error);
  g_free(sql);
}

const char *const *bl_sql_get_columns(const BlSql *sql) {
  return (const char *const *)sql->columns->pdata;
}

static char *dup_hexadecimal(const uint8_t *bytes, int size) {
  GString *text = g_string_new(NULL);
  for (int i = 0; i < size; i++)
    g_string_append_printf(text, "%02x", bytes[i]);
  return g_string_free(text, FALSE);
}

BlSqlType *bl_sql_dup_declared_types(const BlSql *sql) {
  BlSqlType *types = g_new(BlSqlType, sql->columns->len);
  for (guint i = 0; i < sql->columns->len; i++) {
    const char *declared = sqlite3_column_decltype(sql->statement, (int)i);
    types[i] = g_strcmp0(declared, "INTEGER") == 0 ? BL_SQL_INTEGER
               : g_strcmp0(declared, "REAL") == 0  ? BL_SQL_REAL
                                                   : BL_SQL_TEXT;
  }
  return types;
}

static BlSqlValue read_value(BlSql *sql, int column) {
  sqlite3_stmt *row = sql->statement;
  int type = sqlite3_column_type(row, column);
  if (type == SQLITE_INTEGER)
    return (BlSqlValue){BL_SQL_INTEGER, .integer = sqlite3_column_int64(row, column)};
  if (type == SQLITE_FLOAT && isfinite(sqlite3_column_double(row, column)))
    return (BlSqlValue){BL_SQL_REAL, .real = sqlite3_column_double(row, column)};
  if (type == SQLITE_NULL)
    return (BlSqlValue){.type = BL_SQL_NULL};
  const uint8_t *bytes =
      type == SQLITE_BLOB ? sqlite3_column_blob(row, column) : sqlite3_column_text(row, column);
  int size = sqlite3_column_bytes(row, column);
  char *text =
      type == SQLITE_BLOB ? dup_hexadecimal(bytes, size) : g_utf8_make_valid((const char *)bytes, size);
  g_ptr_array_add(sql->texts, text);
  return (BlSqlValue){BL_SQL_TEXT, .text = text};
}

const BlSqlValue *bl_sql_next(BlSql *sql) {
  int status = sql->error || !bl_reader_is_ok(sql->reader) ? SQLITE_DONE : sqlite3_step(sql->statement);
  if (status != SQLITE_ROW && status != SQLITE_DONE)
    fail(sql);
  g_ptr_array_set_size(sql->texts, 0);
  for (guint i = 0; status == SQLITE_ROW && i < sql->columns->len; i++)
    sql->values[i] = read_value(sql, (int)i);
  return status == SQLITE_ROW ? sql->values : NULL;
}

bool bl_sql_check(BlSql *sql, GError **error) {
  if (!bl_reader_check(sql->reader, error))
    return false;
  if (sql->error)
    g_propagate_error(error, g_error_copy(sql->error));
  return !sql->error;
}

static void describe_table(BlReader *reader, const BlStream *const *streams, const char *name,
                           GPtrArray *schema) {
  g_autofree char *text = g_strconcat("SELECT * FROM ", name, NULL);
  g_autoptr(BlSql) sql = bl_sql_start(reader, streams, text, NULL);
  g_autofree char *columns = sql ? g_strjoinv(", ", (char **)sql->columns->pdata) : NULL;
  if (columns)
    g_ptr_array_add(schema, g_strconcat(name, ": ", columns, NULL));
}

GPtrArray *bl_sql_dup_schema(BlReader *reader, const BlStream *const *streams) {
  static const char *const tables[] = {"processes", "ports",     "links",     "nodes",
                                       "vms",       "logs",      "functions", "stacks",
                                       "profiles",  "recording", "warnings",  "bookmarks"};
  GPtrArray *schema = g_ptr_array_new_with_free_func(g_free);
  for (const BlStream *const *stream = streams; *stream; stream++)
    if ((*stream)->table)
      describe_table(reader, streams, (*stream)->table, schema);
  for (size_t i = 0; i < G_N_ELEMENTS(tables); i++)
    describe_table(reader, streams, tables[i], schema);
  return schema;
}
