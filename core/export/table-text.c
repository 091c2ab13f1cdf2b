/* A table as aligned text, for people. */
#include "core/export/table-private.h"

#include "core/base/units.h"
#include "core/model/names.h"

#include <math.h>

enum { ROWS_HELD = 100000 };

char *bl_dup_printable(const char *text) {
  GString *printable = g_string_new(NULL);
  for (; *text; text = g_utf8_next_char(text)) {
    gunichar character = g_utf8_get_char(text);
    if (g_unichar_iscntrl(character))
      g_string_append_printf(printable, "\\x%02x", character);
    else
      g_string_append_unichar(printable, character);
  }
  return g_string_free(printable, FALSE);
}

void bl_write_line(FILE *stream, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  g_autofree char *line = g_strdup_vprintf(format, arguments);
  va_end(arguments);
  g_autofree char *printable = bl_dup_printable(line);
  fprintf(stream, "%s\n", printable);
}

char *bl_cell_show(BlCellType type, BlCell cell) {
  g_autofree char *joined = type == BL_CELL_TEXTS ? g_strjoinv(" ", (char **)cell.texts->pdata) : NULL;
  g_autofree char *readable = type == BL_CELL_NAME ? bl_dup_readable(cell.text ? cell.text : BL_DASH) : NULL;
  switch (type) {
  case BL_CELL_NAME:
    return bl_dup_printable(readable);
  case BL_CELL_TEXTS:
    return bl_dup_printable(joined);
  case BL_CELL_OFFSET:
    return g_strdup(bl_format_offset(cell.number).text);
  case BL_CELL_VALUE:
    return g_strdup(isnan(cell.mean) ? BL_DASH : bl_format_value(cell.mean).text);
  case BL_CELL_INTEGER:
    return g_strdup_printf("%" G_GINT64_FORMAT, cell.number);
  case BL_CELL_FIGURE:
  case BL_CELL_TEXT:
    return bl_dup_printable(cell.text ? cell.text : BL_DASH);
  case BL_CELL_NUMBER:
    return cell.number < 0 ? g_strdup(BL_DASH) : g_strdup_printf("%" G_GINT64_FORMAT, cell.number);
  case BL_CELL_DURATION:
    return g_strdup(bl_format_duration(cell.number).text);
  case BL_CELL_TIME:
    return g_strdup(bl_format_exact(cell.number).text);
  case BL_CELL_BYTES:
    return g_strdup(bl_format_bytes(cell.number).text);
  case BL_CELL_BYTES_CHANGE:
    return g_strdup(cell.number == INT64_MIN ? BL_DASH : bl_format_bytes_change(cell.number).text);
  case BL_CELL_MEAN:
    return g_strdup(bl_format_mean(cell.mean).text);
  case BL_CELL_SHARE:
    return g_strdup(bl_format_ratio(cell.mean).text);
  case BL_CELL_AMOUNT:
    return g_strdup(bl_format_amount(cell.mean).text);
  case BL_CELL_FLAG:
    return g_strdup(cell.number > 0 ? "yes" : "");
  case BL_CELL_WARNINGS:
    return g_strdup(bl_format_count(cell.warnings->len).text);
  default:
    return g_strdup(bl_format_count(cell.number).text);
  }
}

static int terminal_width(const char *text) {
  int width = 0;
  for (; *text; text = g_utf8_next_char(text))
    if (!g_unichar_iszerowidth(g_utf8_get_char(text)))
      width += g_unichar_iswide(g_utf8_get_char(text)) ? 2 : 1;
  return width;
}

static void write_line(BlTable *table, const char *const *texts) {
  g_autoptr(GString) line = g_string_new(NULL);
  for (size_t i = 0; i < table->n_columns; i++) {
    if (!table->columns[i].heading)
      continue;
    int padding = MAX(table->widths[i] - terminal_width(texts[i]), 0);
    bool is_left = !bl_cell_is_figure(table->columns[i].type);
    g_string_append_printf(line, "%*s%s%*s  ", is_left ? 0 : padding, "", texts[i], is_left ? padding : 0,
                           "");
  }
  fprintf(table->stream, "%s\n", g_strchomp(line->str));
}

static void write_held_rows(BlTable *table) {
  g_autofree const char **headings = g_new0(const char *, table->n_columns);
  table->widths = g_new0(int, table->n_columns);
  for (size_t i = 0; i < table->n_columns; i++) {
    headings[i] = table->columns[i].heading ? table->columns[i].heading : "";
    table->widths[i] = terminal_width(headings[i]);
    for (guint row = 0; row < table->held->len; row++)
      table->widths[i] = MAX(table->widths[i], terminal_width(((char **)table->held->pdata[row])[i]));
  }
  write_line(table, headings);
  for (guint row = 0; row < table->held->len; row++)
    write_line(table, table->held->pdata[row]);
  g_ptr_array_set_size(table->held, 0);
}

void bl_table_text_add_row(BlTable *table, const BlCell *cells) {
  g_auto(GStrv) texts = g_new0(char *, table->n_columns + 1);
  for (size_t i = 0; i < table->n_columns; i++) {
    texts[i] = table->columns[i].heading ? bl_cell_show(table->columns[i].type, cells[i]) : g_strdup("");
    if (table->is_single && table->columns[i].heading)
      fprintf(table->stream, "%-24s%s\n", table->columns[i].heading, texts[i]);
  }
  if (table->widths)
    write_line(table, (const char *const *)texts);
  else
    g_ptr_array_add(table->held, g_steal_pointer(&texts));
  if (table->held->len == ROWS_HELD)
    write_held_rows(table);
}

void bl_table_text_finish(BlTable *table) {
  if (!table->is_single && !table->widths)
    write_held_rows(table);
  if (table->offered > table->rows)
    fprintf(table->stream, "Showing %s of %s.\n", bl_format_count(table->rows).text,
            bl_format_count(table->offered).text);
}
