/* One SQLite connection, for the store's own use. Its first error sticks: later calls do nothing, and
 * the caller checks once, at the end. */
#pragma once

#include "core/base/span.h"

#include <gio/gio.h>
#include <sqlite3.h>

#define BL_APPLICATION_ID 0x4245414d /* "BEAM" */
#define BL_FORMAT_VERSION 4

typedef struct {
  sqlite3 *handle;
  sqlite3 **shared_handle; /* a counted reference to it */
  char *name;              /* for messages */
  bool is_writable;
  GHashTable *statements;
  GError *error;
} BlDatabase;

/* A workspace may come from anyone, so a connection trusts nothing in its schema. */
BlDatabase *bl_database_open(const char *path, const char *name, bool is_writable);
/* For reading, in another thread, what is being written through `database`, uncommitted rows included. It has
 * its own statements and error, and keeps the connection open. */
BlDatabase *bl_database_share(const BlDatabase *database);

/* For a small change to a file that others may have open. It has a journal, and does not wait for them. */
BlDatabase *bl_database_open_in_place(const char *path, const char *name);

/* Copies every page. */
bool bl_database_copy(BlDatabase *database, BlDatabase *copy, GCancellable *cancellable, GError **error);

/* The same for the same recording, however it was imported. */
char *bl_database_dup_fingerprint(BlDatabase *database);

void bl_database_free(BlDatabase *database);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BlDatabase, bl_database_free)

bool bl_database_check(const BlDatabase *database, GError **error);
void bl_database_fail(BlDatabase *database, const char *cause);

void bl_database_execute(BlDatabase *database, const char *sql);
void bl_database_commit(BlDatabase *database);

/* `sql` is a literal, by whose address the statement is kept. `arguments` fill its first parameters.
 * NULL after an error; bl_database_step() and the binders accept that. */
sqlite3_stmt *bl_database_prepare(BlDatabase *database, const char *sql, const int64_t *arguments,
                                  size_t count);
#define BL_QUERY(database, sql, ...)                                                                         \
  bl_database_prepare(database, sql, (const int64_t[]){__VA_ARGS__},                                         \
                      sizeof((const int64_t[]){__VA_ARGS__}) / sizeof(int64_t))

bool bl_database_has_table(BlDatabase *database, const char *name);

/* True while there is a row. */
bool bl_database_step(BlDatabase *database, sqlite3_stmt *statement);

/* The text must last until the step. NULL and BL_UNKNOWN become SQL's NULL. */
void bl_bind_text(sqlite3_stmt *statement, int parameter, const char *text);
void bl_bind_figure(sqlite3_stmt *statement, int parameter, int64_t figure);

/* Valid UTF-8 that lasts until the next step, or NULL. */
const char *bl_column_text(BlDatabase *database, sqlite3_stmt *statement, int column);

/* As bl_column_text(), but NULL is damage and gives "". */
const char *bl_column_required_text(BlDatabase *database, sqlite3_stmt *statement, int column);

/* The place of its text among the names; any other is damage. */
unsigned bl_column_choice(BlDatabase *database, sqlite3_stmt *statement, int column, const char *const *names,
                          unsigned count);

/* From 0 to `largest`; anything else is damage. */
int64_t bl_column_bounded(BlDatabase *database, sqlite3_stmt *statement, int column, int64_t largest);

/* From 0 to BL_TIME_MAX, or BL_UNKNOWN for NULL. */
int64_t bl_column_figure(BlDatabase *database, sqlite3_stmt *statement, int column);

/* Starts writing what it has so far to the disk, so that the sync at its end has little left to wait for. */
void bl_database_write_back(BlDatabase *database);
