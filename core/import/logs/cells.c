#include "core/import/logs/cells.h"

#include <string.h>

/* Stands in for a stamp, which may hold the separator. */
#define STAMP_MARK "\x01"

BlCells bl_cells_new(void) {
  return (BlCells){.cells = g_array_new(FALSE, FALSE, sizeof(BlTextCell)),
                   .text = g_string_new(NULL),
                   .stamps = bl_stamp_reader_new()};
}

void bl_cells_clear(BlCells *cells) {
  g_array_unref(cells->cells);
  g_string_free(cells->text, TRUE);
  bl_stamp_reader_free(cells->stamps);
}

/* Tabs that only pad, or that are mixed with runs of spaces, are blanks like any other. */
static bool has_separating_tabs(const char *line) {
  return strchr(line, '\t') &&
         !g_regex_match_simple("[^\\t ]\\t\\t+[^\\t]|\\S  +\\S|\\S [^\\t]+ [^\\t]+ [^\\t]+ ", line, 0, 0);
}

char bl_cells_find_separator(const char *header) {
  if (has_separating_tabs(header))
    return '\t';
  const char *separator = ";,|";
  while (*separator && !strchr(header, *separator))
    separator++;
  return (char)(*separator ? *separator : ' ');
}

static void add_cell(BlCells *cells, char *text) {
  static const char *const blanks[] = {"",    "-",    "--",   "?",   "n/a",  "na",
                                       "nan", "null", "none", "inf", "-inf", "infinity"};
  BlTextCell cell = {BL_CELL_IS_STAMP, .text = g_strstrip(text)};
  if (!strstr(text, STAMP_MARK))
    cell.kind = bl_cell_number_read(text, &cell.number) ? BL_CELL_IS_NUMBER : BL_CELL_IS_WORD;
  for (size_t i = 0; cell.kind == BL_CELL_IS_WORD && i < G_N_ELEMENTS(blanks); i++)
    if (g_ascii_strcasecmp(text, blanks[i]) == 0 || (*text == '#' && strpbrk(text, "!?/")))
      cell.kind = BL_CELL_IS_BLANK;
  g_array_append_val(cells->cells, cell);
}

/* Takes the quotes off the cell at `at` and ends it. Returns where the next starts, or NULL. */
static char *cut_cell(char *at, char separator) {
  char *out = at;
  bool is_quoted = false;
  for (; *at && (is_quoted || (*at != separator && (separator != ' ' || *at != '\t'))); at++) {
    if (*at != '"' || (is_quoted && at[1] == '"' && at++))
      *out++ = *at;
    else
      is_quoted = !is_quoted;
  }
  char *next = *at ? at + 1 : NULL;
  *out = '\0';
  return next;
}

void bl_cells_split(BlCells *cells, const char *line, char separator) {
  int start = 0;
  int end = 0;
  g_string_assign(cells->text, line);
  if (bl_stamp_find(cells->stamps, line, &cells->stamp, &start, &end))
    g_string_insert(g_string_erase(cells->text, start, end - start), start, STAMP_MARK);
  g_array_set_size(cells->cells, 0);
  for (char *at = cells->text->str; at;) {
    char *cell = at + (separator == ' ' ? strspn(at, " \t") : 0);
    at = cut_cell(cell, separator);
    add_cell(cells, cell);
  }
  while (cells->cells->len > 0 && !*bl_cells_at(cells, cells->cells->len - 1)->text)
    g_array_set_size(cells->cells, cells->cells->len - 1);
}

guint bl_cells_count(const BlCells *cells, BlTextCellKind kind) {
  guint count = 0;
  for (guint i = 0; i < cells->cells->len; i++)
    count += bl_cells_at(cells, i)->kind == kind;
  return count;
}
