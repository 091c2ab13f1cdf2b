#include "core/export/table-private.h"

#include "core/base/warnings.h"
#include "core/export/json.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

bool bl_cell_is_null(BlCellType type, BlCell cell) {
  if (bl_cell_is_text(type))
    return !cell.text;
  if (type >= BL_CELL_WARNINGS)
    return type == BL_CELL_VALUE ? isnan(cell.mean)
                                 : type == BL_CELL_BYTES_CHANGE && cell.number == INT64_MIN;
  return type >= BL_CELL_MEAN && type <= BL_CELL_AMOUNT ? cell.mean < 0 : cell.number < 0;
}

static void write_number(FILE *stream, BlCellType type, BlCell cell) {
  char digits[G_ASCII_DTOSTR_BUF_SIZE];
  if (type == BL_CELL_MEAN)
    fputs(g_ascii_formatd(digits, sizeof digits, "%.6f", cell.mean), stream);
  else if (type == BL_CELL_VALUE || type == BL_CELL_SHARE)
    fputs(g_ascii_formatd(digits, sizeof digits, "%.15g", cell.mean), stream);
  else if (type == BL_CELL_AMOUNT)
    bl_write_amount(stream, cell.mean);
  else if (type == BL_CELL_FLAG)
    fputs(cell.number ? "true" : "false", stream);
  else
    fprintf(stream, "%" PRId64, cell.number);
}

static void write_json_warnings(FILE *stream, const GPtrArray *warnings) {
  fputc('[', stream);
  for (guint i = 0; i < warnings->len; i++) {
    const BlWarning *warning = warnings->pdata[i];
    fputs(i ? ", {\"code\": " : "{\"code\": ", stream);
    bl_json_write_text(stream, warning->code);
    fprintf(stream, ", \"count\": %" PRId64 ", \"message\": ", warning->count);
    bl_json_write_text(stream, warning->message);
    fputc('}', stream);
  }
  fputc(']', stream);
}

static void write_json_texts(FILE *stream, const GPtrArray *texts) {
  fputc('[', stream);
  for (guint i = 0; i < texts->len; i++) {
    fputs(i ? ", " : "", stream);
    bl_json_write_text(stream, texts->pdata[i]);
  }
  fputc(']', stream);
}

static void write_json_row(BlTable *table, const BlCell *cells) {
  if (!table->is_single)
    fputs(table->rows ? ",\n" : "[\n", table->stream);
  for (size_t i = 0; i < table->n_columns; i++) {
    BlCellType type = table->columns[i].type;
    fprintf(table->stream, "%s%s: ", i ? ", " : "{", table->keys[i]);
    if (bl_cell_is_null(type, cells[i]))
      fputs("null", table->stream);
    else if (bl_cell_is_text(type))
      bl_json_write_text(table->stream, cells[i].text);
    else if (type == BL_CELL_WARNINGS)
      write_json_warnings(table->stream, cells[i].warnings);
    else if (type == BL_CELL_TEXTS)
      write_json_texts(table->stream, cells[i].texts);
    else
      write_number(table->stream, type, cells[i]);
  }
  fputc('}', table->stream);
}

static void write_csv_text(FILE *stream, const char *text) {
  g_autoptr(GString) field = g_string_new(text);
  /* A spreadsheet would run it as a formula, even after leading space. */
  char first = text[strspn(text, " \t\r\n")];
  if ((first && strchr("=+-@", first)) || text[0] == '\t' || text[0] == '\r')
    g_string_prepend_c(field, '\'');
  bool needs_quotes = strpbrk(text, "\",;\t\r\n");
  g_string_replace(field, "\"", "\"\"", 0);
  fprintf(stream, needs_quotes ? "\"%s\"" : "%s", field->str);
}

static void write_csv_warnings(FILE *stream, const GPtrArray *warnings) {
  g_autoptr(GString) codes = g_string_new(NULL);
  for (guint i = 0; i < warnings->len; i++)
    g_string_append_printf(codes, "%s%s", i ? " " : "", ((const BlWarning *)warnings->pdata[i])->code);
  write_csv_text(stream, codes->str);
}

static void write_csv_header(BlTable *table) {
  for (size_t i = 0; i < table->n_columns; i++) {
    write_csv_text(table->stream, table->columns[i].key);
    fputc(i + 1 < table->n_columns ? ',' : '\n', table->stream);
  }
}

static void write_csv_row(BlTable *table, const BlCell *cells) {
  if (table->rows == 0)
    write_csv_header(table);
  for (size_t i = 0; i < table->n_columns; i++) {
    BlCellType type = table->columns[i].type;
    g_autofree char *joined = type == BL_CELL_TEXTS ? g_strjoinv(" ", (char **)cells[i].texts->pdata) : NULL;
    if (type == BL_CELL_WARNINGS)
      write_csv_warnings(table->stream, cells[i].warnings);
    else if (joined)
      write_csv_text(table->stream, joined);
    else if (bl_cell_is_text(type) && cells[i].text)
      write_csv_text(table->stream, cells[i].text);
    else if (!bl_cell_is_null(type, cells[i]))
      write_number(table->stream, type, cells[i]);
    fputc(i + 1 < table->n_columns ? ',' : '\n', table->stream);
  }
}

BlTable *bl_table_new(FILE *stream, BlTableFormat format, const BlColumn *columns, bool is_single) {
  BlTable *table = g_new(BlTable, 1);
  *table = (BlTable){.stream = stream,
                     .format = format,
                     .columns = columns,
                     .is_single = is_single,
                     .most_rows = INT64_MAX,
                     .held = g_ptr_array_new_with_free_func((GDestroyNotify)g_strfreev)};
  while (columns[table->n_columns].key)
    table->n_columns++;
  table->keys = g_new0(char *, table->n_columns + 1);
  for (size_t i = 0; i < table->n_columns; i++)
    table->keys[i] = bl_json_dup_text(columns[i].key);
  return table;
}

void bl_table_limit(BlTable *table, int64_t most_rows) {
  table->most_rows = most_rows;
}

void bl_table_write_row(BlTable *table, const BlCell *cells) {
  if (table->rows == table->most_rows)
    return;
  if (table->format == BL_TABLE_JSON)
    write_json_row(table, cells);
  else if (table->format == BL_TABLE_CSV)
    write_csv_row(table, cells);
  else if (table->format == BL_TABLE_HTML)
    bl_table_html_add_row(table, cells);
  else
    bl_table_text_add_row(table, cells);
  table->rows++;
}

void bl_table_add_row(BlTable *table, const BlCell *cells) {
  table->offered++;
  (table->sorter ? bl_table_sorter_hold : bl_table_write_row)(table, cells);
}

void bl_table_finish(BlTable *table) {
  if (table->sorter)
    bl_table_sorter_write(table);
  if (table->format == BL_TABLE_TEXT)
    bl_table_text_finish(table);
  else if (table->format == BL_TABLE_HTML)
    bl_table_html_finish(table);
  else if (table->format == BL_TABLE_CSV && table->rows == 0)
    write_csv_header(table);
  else if (table->format == BL_TABLE_JSON && table->is_single)
    fputs("\n", table->stream);
  else if (table->format == BL_TABLE_JSON)
    fputs(table->rows ? "\n]\n" : "[]\n", table->stream);
}

void bl_table_free(BlTable *table) {
  g_clear_pointer(&table->sorter, bl_table_sorter_free);
  g_ptr_array_unref(table->held);
  g_free(table->widths);
  g_strfreev(table->keys);
  g_free(table);
}
