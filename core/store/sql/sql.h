/* A user's own SQL, on a reader's connection. It can only read, and it ends when the reader is cancelled. */
#pragma once

#include "core/store/workspace.h"

typedef enum { BL_SQL_NULL, BL_SQL_INTEGER, BL_SQL_REAL, BL_SQL_TEXT } BlSqlType;

typedef struct {
  BlSqlType type; /* A BLOB is given in hexadecimal. */
  int64_t integer;
  double real;
  const char *text; /* UTF-8; lasts until the next row */
} BlSqlValue;

typedef struct BlSql BlSql;

/* `streams`, which ends with NULL, gives the virtual tables. */
BlSql *bl_sql_start(BlReader *reader, const BlStream *const *streams, const char *text, GError **error);
void bl_sql_free(BlSql *sql);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BlSql, bl_sql_free)

/* The columns' names, each different from the others. Ends with NULL. */
const char *const *bl_sql_get_columns(const BlSql *sql);

/* Those of the tables' columns that it selects. Any other column is text. */
BlSqlType *bl_sql_dup_declared_types(const BlSql *sql);

/* NULL after the last row, and after an error. */
const BlSqlValue *bl_sql_next(BlSql *sql);
bool bl_sql_check(BlSql *sql, GError **error);

typedef struct {
  const char *name;
  const char *text;
} BlSqlNote;

/* Useful queries, with their titles. Ends with an empty one. */
extern const BlSqlNote bl_sql_examples[];

/* "name: column, column" for each documented table that this workspace has. */
GPtrArray *bl_sql_dup_schema(BlReader *reader, const BlStream *const *streams);
