#include "core/export/query.h"

#include "core/export/output.h"
#include "core/features/registry.h"
#include "core/store/sql/sql.h"

#include <math.h>

/* A NULL keeps to the side that its column's values are aligned to. */
static BlCell to_cell(const BlSqlValue *value, BlCellType *type) {
  if (value->type == BL_SQL_INTEGER) {
    *type = BL_CELL_INTEGER;
    return (BlCell){.number = value->integer};
  }
  if (value->type == BL_SQL_TEXT || (value->type == BL_SQL_NULL && *type == BL_CELL_TEXT)) {
    *type = BL_CELL_TEXT;
    return (BlCell){.text = value->text};
  }
  *type = BL_CELL_VALUE;
  return (BlCell){.mean = value->type == BL_SQL_REAL ? value->real : NAN};
}

bool bl_query_write(BlReader *reader, const char *text, BlTableFormat format, const char *path,
                    GError **error) {
  g_autoptr(BlSql) sql = bl_sql_start(reader, bl_all_streams(), text, error);
  g_autoptr(BlOutput) output = sql ? bl_output_open(path, error) : NULL;
  if (!output)
    return false;
  const char *const *names = bl_sql_get_columns(sql);
  guint count = g_strv_length((char **)names);
  g_autofree BlColumn *columns = g_new0(BlColumn, count + 1);
  g_autofree BlCell *cells = g_new0(BlCell, count);
  g_autoptr(GPtrArray) headings = g_ptr_array_new_with_free_func(g_free);
  for (guint i = 0; i < count; i++) {
    g_ptr_array_add(headings, bl_dup_printable(names[i]));
    columns[i] = (BlColumn){names[i], headings->pdata[i], BL_CELL_TEXT};
  }
  g_autoptr(BlTable) table = bl_table_new(output->stream, format, columns, false);
  for (const BlSqlValue *values; !ferror(output->stream) && (values = bl_sql_next(sql));) {
    for (guint i = 0; i < count; i++)
      cells[i] = to_cell(&values[i], &columns[i].type);
    bl_table_add_row(table, cells);
  }
  if (!bl_sql_check(sql, error))
    return false;
  bl_table_finish(table);
  return bl_output_commit(output, error);
}
