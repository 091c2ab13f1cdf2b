#include "core/store/database.h"

#include "core/base/error.h"
#include "core/base/path.h"

#include <fcntl.h>
#include <unistd.h>

enum { MAX_VALUE_BYTES = 16 << 20, LONGEST_WRITE_MS = 30000, PAGES_PER_COPY_STEP = 1024 };

void bl_database_fail(BlDatabase *database, const char *cause) {
  if (database->error)
    return;
  if (database->is_writable)
    bl_fail_to_write(&database->error, database->name, cause);
  else
    bl_fail(&database->error, BL_ERROR_INPUT, "%s is a damaged workspace: %s.", database->name, cause);
}

static void expect_success(BlDatabase *database, int status) {
  if (status != SQLITE_OK)
    bl_database_fail(database, sqlite3_errmsg(database->handle));
}

static void finalize(gpointer statement) {
  sqlite3_finalize(statement);
}

static void distrust(sqlite3 *handle) {
  sqlite3_db_config(handle, SQLITE_DBCONFIG_DEFENSIVE, 1, NULL);
  sqlite3_db_config(handle, SQLITE_DBCONFIG_TRUSTED_SCHEMA, 0, NULL);
  sqlite3_db_config(handle, SQLITE_DBCONFIG_ENABLE_VIEW, 0, NULL);
  sqlite3_db_config(handle, SQLITE_DBCONFIG_ENABLE_TRIGGER, 0, NULL);
  sqlite3_drop_modules(handle, NULL);
  sqlite3_limit(handle, SQLITE_LIMIT_LENGTH, MAX_VALUE_BYTES);
}

static BlDatabase *new_database(const char *name, bool is_writable) {
  BlDatabase *database = g_new0(BlDatabase, 1);
  database->name = g_strdup(name);
  database->is_writable = is_writable;
  database->statements = g_hash_table_new_full(NULL, NULL, NULL, finalize);
  return database;
}

/* For its statistics, SQLite would take one lock around every allocation of every thread. */
static gpointer configure(gpointer data) {
  sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0);
  return NULL;
}

static BlDatabase *connect_to(const char *path, const char *name, int flags, const char *vfs) {
  static GOnce once = G_ONCE_INIT;
  g_once(&once, configure, NULL);
  BlDatabase *database = new_database(name, flags & SQLITE_OPEN_READWRITE);
  /* An absolute path cannot be taken for ":memory:" or a URI. */
  g_autofree char *absolute = bl_path_dup_absolute(path);
  expect_success(database, sqlite3_open_v2(absolute, &database->handle, flags, vfs));
  database->shared_handle = g_atomic_rc_box_dup(sizeof(sqlite3 *), &database->handle);
  return database;
}

BlDatabase *bl_database_share(const BlDatabase *database) {
  g_assert(sqlite3_db_mutex(database->handle));
  BlDatabase *shared = new_database(database->name, false);
  shared->handle = database->handle;
  shared->shared_handle = g_atomic_rc_box_acquire(database->shared_handle);
  return shared;
}

BlDatabase *bl_database_open(const char *path, const char *name, bool is_writable) {
  /* The writer takes no file lock, since a snapshot may keep its connection after the file has been renamed.
   */
  BlDatabase *database =
      is_writable ? connect_to(path, name, SQLITE_OPEN_READWRITE | SQLITE_OPEN_FULLMUTEX, "unix-none")
                  : connect_to(path, name, SQLITE_OPEN_READONLY | SQLITE_OPEN_NOMUTEX, NULL);
  /* What is written is a staged file, which is synced once and then renamed. */
  if (is_writable)
    bl_database_execute(database, "PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; "
                                  "PRAGMA locking_mode = EXCLUSIVE; PRAGMA cache_size = -32768");
  if (!database->error) {
    distrust(database->handle);
    sqlite3_busy_timeout(database->handle, LONGEST_WRITE_MS);
  }
  return database;
}

BlDatabase *bl_database_open_in_place(const char *path, const char *name) {
  BlDatabase *database = connect_to(path, name, SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX, NULL);
  if (!database->error)
    distrust(database->handle);
  return database;
}

bool bl_database_copy(BlDatabase *database, BlDatabase *copy, GCancellable *cancellable, GError **error) {
  if (!bl_database_check(database, error) || !bl_database_check(copy, error))
    return false;
  sqlite3_backup *backup = sqlite3_backup_init(copy->handle, "main", database->handle, "main");
  int status = backup ? SQLITE_OK : SQLITE_CANTOPEN;
  while (status == SQLITE_OK && !g_cancellable_is_cancelled(cancellable))
    status = sqlite3_backup_step(backup, PAGES_PER_COPY_STEP);
  sqlite3_backup_finish(backup);
  if (status != SQLITE_DONE)
    bl_database_fail(copy, sqlite3_errstr(status));
  return !g_cancellable_set_error_if_cancelled(cancellable, error) && bl_database_check(copy, error);
}

char *bl_database_dup_fingerprint(BlDatabase *database) {
  sqlite3_stmt *row = bl_database_prepare(database,
                                          "SELECT (SELECT group_concat(name || ' ' || origin_ns || ' ' || "
                                          "duration_ns) FROM nodes WHERE duration_ns > 0), "
                                          "title || ' ' || records FROM recording",
                                          NULL, 0);
  if (!bl_database_step(database, row))
    return g_strdup("");
  const char *of_nodes = bl_column_text(database, row, 0);
  return g_strdup(of_nodes ? of_nodes : bl_column_required_text(database, row, 1));
}

void bl_database_commit(BlDatabase *database) {
  g_hash_table_remove_all(database->statements);
  bl_database_execute(database, "COMMIT");
}

static void close_handle(gpointer handle) {
  sqlite3_close(*(sqlite3 **)handle);
}

void bl_database_free(BlDatabase *database) {
  g_hash_table_unref(database->statements);
  g_atomic_rc_box_release_full(database->shared_handle, close_handle);
  g_clear_error(&database->error);
  g_free(database->name);
  g_free(database);
}

bool bl_database_check(const BlDatabase *database, GError **error) {
  if (database->error)
    g_propagate_error(error, g_error_copy(database->error));
  return !database->error;
}

void bl_database_execute(BlDatabase *database, const char *sql) {
  if (!database->error)
    expect_success(database, sqlite3_exec(database->handle, sql, NULL, NULL, NULL));
}

sqlite3_stmt *bl_database_prepare(BlDatabase *database, const char *sql, const int64_t *arguments,
                                  size_t count) {
  if (database->error)
    return NULL;
  sqlite3_stmt *statement = g_hash_table_lookup(database->statements, sql);
  if (!statement) {
    expect_success(database, sqlite3_prepare_v2(database->handle, sql, -1, &statement, NULL));
    if (!statement)
      return NULL;
    g_hash_table_insert(database->statements, (gpointer)sql, statement);
  }
  sqlite3_reset(statement);
  for (size_t i = 0; i < count; i++)
    sqlite3_bind_int64(statement, (int)i + 1, arguments[i]);
  return statement;
}

bool bl_database_step(BlDatabase *database, sqlite3_stmt *statement) {
  if (database->error)
    return false;
  int status = sqlite3_step(statement);
  if (status != SQLITE_ROW && status != SQLITE_DONE)
    expect_success(database, status);
  return status == SQLITE_ROW;
}

void bl_bind_text(sqlite3_stmt *statement, int parameter, const char *text) {
  if (statement)
    sqlite3_bind_text(statement, parameter, text, -1, SQLITE_STATIC);
}

void bl_bind_figure(sqlite3_stmt *statement, int parameter, int64_t figure) {
  if (statement && figure == BL_UNKNOWN)
    sqlite3_bind_null(statement, parameter);
  else if (statement)
    sqlite3_bind_int64(statement, parameter, figure);
}

const char *bl_column_text(BlDatabase *database, sqlite3_stmt *statement, int column) {
  const char *text = (const char *)sqlite3_column_text(statement, column);
  if (!text || g_utf8_validate(text, -1, NULL))
    return text;
  bl_database_fail(database, "it holds text that is not UTF-8");
  return NULL;
}

const char *bl_column_required_text(BlDatabase *database, sqlite3_stmt *statement, int column) {
  const char *text = bl_column_text(database, statement, column);
  if (!text)
    bl_database_fail(database, "a name is missing");
  return text ? text : "";
}

static void fail_out_of_range(BlDatabase *database, sqlite3_stmt *statement, int column) {
  g_autofree char *cause =
      g_strdup_printf("a value of “%s” is out of range", sqlite3_column_name(statement, column));
  bl_database_fail(database, cause);
}

unsigned bl_column_choice(BlDatabase *database, sqlite3_stmt *statement, int column, const char *const *names,
                          unsigned count) {
  const char *text = bl_column_required_text(database, statement, column);
  for (unsigned i = 0; i < count; i++)
    if (g_str_equal(text, names[i]))
      return i;
  fail_out_of_range(database, statement, column);
  return 0;
}

bool bl_database_has_table(BlDatabase *database, const char *name) {
  sqlite3_stmt *row = bl_database_prepare(database, "SELECT 1 FROM sqlite_schema WHERE name = ?", NULL, 0);
  bl_bind_text(row, 1, name);
  return bl_database_step(database, row);
}

int64_t bl_column_bounded(BlDatabase *database, sqlite3_stmt *statement, int column, int64_t largest) {
  int64_t value = sqlite3_column_int64(statement, column);
  if (value >= 0 && value <= largest)
    return value;
  fail_out_of_range(database, statement, column);
  return 0;
}

int64_t bl_column_figure(BlDatabase *database, sqlite3_stmt *statement, int column) {
  bool is_null = sqlite3_column_type(statement, column) == SQLITE_NULL;
  return is_null ? BL_UNKNOWN : bl_column_bounded(database, statement, column, BL_TIME_MAX);
}

void bl_database_write_back(BlDatabase *database) {
  if (database->error)
    return;
  expect_success(database, sqlite3_db_cacheflush(database->handle));
  int descriptor = open(sqlite3_db_filename(database->handle, "main"), O_WRONLY | O_CLOEXEC);
  if (descriptor >= 0) {
    sync_file_range(descriptor, 0, 0, SYNC_FILE_RANGE_WRITE);
    close(descriptor);
  }
}
