#include "core/import/logs/header.h"

#include <string.h>

void bl_header_free(BlHeader *header) {
  g_ptr_array_unref(header->names);
  g_free(header);
}

static bool matches(const char *pattern, const char *text) {
  return g_regex_match_simple(pattern, text, G_REGEX_CASELESS, 0);
}

/* Between spaces a missing cell would move the rest, so none may be missing. */
bool bl_header_fits(const BlHeader *header, const BlCells *cells) {
  guint numbers = bl_cells_count(cells, BL_CELL_IS_NUMBER);
  return numbers > 0 && (header->separator == ' ' ? cells->cells->len == header->names->len
                                                  : cells->cells->len <= header->names->len);
}

/* The word of the upper line that stands over `position`, or the last before it, without its rules. */
static char *dup_word_above(const char *upper, size_t position) {
  size_t start = MIN(position, strlen(upper) - 1);
  while (start > 0 && (g_ascii_isspace(upper[start]) || !g_ascii_isspace(upper[start - 1])))
    start--;
  return g_strstrip(g_strdelimit(g_strndup(upper + start, strcspn(upper + start, " \t")), "-", ' '));
}

static GPtrArray *dup_groups(const BlHeader *header, const char *upper, const char *line, BlCells *cells) {
  GPtrArray *groups = g_ptr_array_new_with_free_func(g_free);
  bl_cells_split(cells, upper, header->separator);
  const char *group = "";
  const char *at = line;
  for (guint i = 0; i < header->names->len; i++) {
    const char *found = strstr(at, header->names->pdata[i]);
    at = found ? found + strlen(header->names->pdata[i]) : at;
    if (i < cells->cells->len && *bl_cells_at(cells, i)->text)
      group = bl_cells_at(cells, i)->text;
    g_ptr_array_add(groups, header->separator == ' ' ? dup_word_above(upper, (size_t)MAX(at - line - 1, 0))
                                                     : g_strdup(group));
  }
  return groups;
}

static void name_twins(BlHeader *header, const char *upper, const char *line, BlCells *cells) {
  g_autoptr(GHashTable) counts = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
  char **names = (char **)header->names->pdata;
  for (guint i = 0; i < header->names->len; i++)
    g_hash_table_insert(counts, g_strdup(names[i]),
                        GUINT_TO_POINTER(g_hash_table_contains(counts, names[i]) + 1));
  g_autoptr(GPtrArray) groups = upper ? dup_groups(header, upper, line, cells) : NULL;
  for (guint i = 0; i < header->names->len; i++) {
    if (*names[i] && GPOINTER_TO_UINT(g_hash_table_lookup(counts, names[i])) == 1)
      continue;
    g_autofree char *bare = names[i];
    names[i] = groups && *bare && *(char *)groups->pdata[i]
                   ? g_strjoin(" ", groups->pdata[i], bare, NULL)
                   : g_strdup_printf("%s %u", *bare ? bare : "column", i + 1);
  }
}

static void find_time_unit(BlHeader *header, const char *text) {
  static const struct {
    const char *pattern;
    double unit_ns;
  } units[] = {{"(^|[^a-z])(ms|msecs?|milli[a-z]*)\\W*$", 1e6},
               {"(^|[^a-z])([uµ]s|usecs?|micro[a-z]*)\\W*$", 1e3},
               {"(^|[^a-z])(ns|nsecs?|nano[a-z]*)\\W*$", 1},
               {"(^|[^a-z])(min|minutes?)\\W*$", 6e10}};
  for (size_t i = 0; i < G_N_ELEMENTS(units); i++)
    if (matches(units[i].pattern, text))
      header->time_unit_ns = units[i].unit_ns;
}

static void find_time(BlHeader *header) {
  header->time_column = BL_NO_COLUMN;
  for (guint i = header->names->len; i-- > 0;) {
    const char *name = header->names->pdata[i];
    header->is_utc |= matches("^(utc|gmt)$", name);
    /* vmstat has columns named ms and sec that are no times, but never as its first. */
    if (matches(i == 0 ? "^(t|ts|time|timestamp|date|datetime|elapsed|epoch|uptime|s|secs?|seconds?|ms)([ "
                         "_(\\[]+[a-zµ]+\\W*)?$"
                       : "^(time|timestamp|epoch)$",
                name))
      header->time_column = i;
  }
  if (header->time_column != BL_NO_COLUMN)
    find_time_unit(header, header->names->pdata[header->time_column]);
}

/* iostat labels a header, a script leaves a key's or a stamp's column unnamed, and a stamp takes two names.
 */
static void fit_to_row(BlHeader *header, const BlCells *row) {
  GPtrArray *names = header->names;
  for (guint i = 0; i + 1 < names->len && i < row->cells->len; i++)
    if (bl_cells_at(row, i)->kind == BL_CELL_IS_STAMP && matches("^(date|day)$", names->pdata[i]) &&
        matches("^time", names->pdata[i + 1]) && names->len > row->cells->len)
      g_ptr_array_remove_index(names, i);
  if (names->len == row->cells->len + 1 && g_str_has_suffix(names->pdata[0], ":"))
    g_ptr_array_remove_index(names, 0);
  BlTextCellKind first = row->cells->len > 0 ? bl_cells_at(row, 0)->kind : BL_CELL_IS_BLANK;
  if (names->len + 1 == row->cells->len && (first == BL_CELL_IS_WORD || first == BL_CELL_IS_STAMP))
    g_ptr_array_insert(names, 0, g_strdup(""));
}

static BlHeader *read_names(const char *upper, const char *line, const char *row, BlCells *cells) {
  BlHeader *header = g_new(BlHeader, 1);
  *header =
      (BlHeader){.separator = bl_cells_find_separator(line), .names = g_ptr_array_new_with_free_func(g_free)};
  bl_cells_split(cells, line + strspn(line, "#"), header->separator);
  for (guint i = 0; i < cells->cells->len; i++)
    g_ptr_array_add(
        header->names,
        g_strdup(bl_cells_at(cells, i)->kind == BL_CELL_IS_STAMP ? "" : bl_cells_at(cells, i)->text));
  bool has_words = 2 * bl_cells_count(cells, BL_CELL_IS_NUMBER) < cells->cells->len ||
                   (cells->cells->len > 2 && matches("^(time|secs)$", header->names->pdata[0]));
  name_twins(header, upper, line, cells);
  bl_cells_split(cells, row, header->separator);
  fit_to_row(header, cells);
  find_time(header);
  guint words = bl_cells_count(cells, BL_CELL_IS_WORD);
  if (has_words && bl_header_fits(header, cells) && words <= cells->cells->len - words + 1)
    return header;
  bl_header_free(header);
  return NULL;
}

/* Spreadsheets often have one under the names, such as "s,-,ms,%". */
static bool is_row_of_units(const char *upper, const char *line, BlCells *cells) {
  char separator = bl_cells_find_separator(upper);
  bl_cells_split(cells, upper, separator);
  guint columns = cells->cells->len;
  bl_cells_split(cells, line, separator);
  bool are_units = separator != ' ' && cells->cells->len == columns;
  for (guint i = 0; are_units && i < columns; i++)
    are_units = matches("^[(\\[]?(|-|%|#|count|[nuµm]?s|min|[kmg]i?b|b|bytes|\\w*/s)[)\\]]?$",
                        bl_cells_at(cells, i)->text);
  return are_units;
}

BlHeader *bl_header_read(const char *upper, const char *line, const char *row, BlCells *cells) {
  if (!upper || !is_row_of_units(upper, line, cells))
    return read_names(upper, line, row, cells);
  BlHeader *header = read_names(NULL, upper, row, cells);
  if (!header)
    return NULL;
  bl_cells_split(cells, line, header->separator);
  if (header->time_column < cells->cells->len)
    find_time_unit(header, bl_cells_at(cells, header->time_column)->text);
  bl_cells_split(cells, row, header->separator);
  return header;
}
