/* A table as HTML, with the columns and the figures that text has. */
#include "core/export/table-private.h"

#include "core/base/units.h"

static void write_cell(BlTable *table, const char *tag, size_t column, const char *text) {
  g_autofree char *escaped = g_markup_escape_text(text, -1);
  bool is_figure = !table->is_single && bl_cell_is_figure(table->columns[column].type);
  fprintf(table->stream, "<%s%s>%s</%s>", tag, is_figure ? " class=\"figure\"" : "", escaped, tag);
}

static void write_header(BlTable *table) {
  fputs("<table>\n", table->stream);
  if (table->is_single)
    return;
  fputs("<tr>", table->stream);
  for (size_t i = 0; i < table->n_columns; i++)
    if (table->columns[i].heading)
      write_cell(table, "th", i, table->columns[i].heading);
  fputs("</tr>\n", table->stream);
}

void bl_table_html_add_row(BlTable *table, const BlCell *cells) {
  if (table->rows == 0)
    write_header(table);
  for (size_t i = 0, shown = 0; i < table->n_columns; i++) {
    if (!table->columns[i].heading)
      continue;
    if (shown++ == 0 || table->is_single)
      fputs("\n<tr>", table->stream);
    if (table->is_single)
      write_cell(table, "th", i, table->columns[i].heading);
    BlCellType type = table->columns[i].type;
    g_autofree char *text =
        type == BL_CELL_TEXT && cells[i].text ? g_strdup(cells[i].text) : bl_cell_show(type, cells[i]);
    write_cell(table, "td", i, text);
  }
}

void bl_table_html_finish(BlTable *table) {
  if (table->rows > 0)
    fputs("\n</table>\n", table->stream);
  if (table->offered > table->rows)
    fprintf(table->stream, "<p class=\"dim\">Showing %s of %s.</p>\n", bl_format_count(table->most_rows).text,
            bl_format_count(table->offered).text);
}
