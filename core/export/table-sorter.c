/* Holds a table's rows, and writes them in order. */
#include "core/export/table-private.h"

#include "core/base/error.h"

enum { MOST_KEYS = 4, SPARE_ROWS = 4096 };

typedef struct {
  size_t column;
  BlCellType type;
  bool is_descending;
} Key;

struct BlTableSorter {
  Key keys[MOST_KEYS];
  guint key_count;
  const BlColumn *columns;
  GPtrArray *rows; /* Row */
};

typedef struct {
  const BlColumn *columns;
  BlCell cells[];
} Row;

static void free_row(gpointer data) {
  Row *row = data;
  for (size_t i = 0; row->columns[i].key; i++) {
    if (bl_cell_is_text(row->columns[i].type))
      g_free((char *)row->cells[i].text);
    else if (row->columns[i].type == BL_CELL_TEXTS)
      g_ptr_array_unref((GPtrArray *)row->cells[i].texts);
  }
  g_free(row);
}

static bool is_sortable(BlCellType type) {
  return type != BL_CELL_WARNINGS && type != BL_CELL_TEXTS && type != BL_CELL_FIGURE;
}

/* "running" names the key running_ns too. */
static bool is_called(const BlColumn *column, const char *name) {
  g_autofree char *as_time = g_strconcat(name, "_ns", NULL);
  return is_sortable(column->type) &&
         (g_ascii_strcasecmp(column->key, name) == 0 || g_ascii_strcasecmp(column->key, as_time) == 0 ||
          (column->heading && g_ascii_strcasecmp(column->heading, name) == 0));
}

static bool refuse(const BlColumn *columns, const char *word, GError **error) {
  g_autoptr(GString) keys = g_string_new(NULL);
  for (; columns->key; columns++)
    if (is_sortable(columns->type))
      g_string_append_printf(keys, "%s%s", keys->len ? ", " : "", columns->key);
  return bl_fail(error, BL_ERROR_USAGE, "This table cannot be sorted by “%s”. It has %s.", word, keys->str);
}

static bool read_key(const BlColumn *columns, const char *word, Key *key, GError **error) {
  g_auto(GStrv) parts = g_strsplit(word, ":", 2);
  const char *direction = parts[0] ? parts[1] : NULL;
  size_t index = 0;
  while (columns[index].key && !(parts[0] && is_called(&columns[index], g_strstrip(parts[0]))))
    index++;
  bool asks_descending = direction && g_ascii_strcasecmp(direction, "desc") == 0;
  if (!columns[index].key || (direction && !asks_descending && g_ascii_strcasecmp(direction, "asc") != 0))
    return refuse(columns, word, error);
  BlCellType type = columns[index].type;
  *key = (Key){index, type,
               direction ? asks_descending
                         : bl_cell_is_figure(type) && type != BL_CELL_TIME && type != BL_CELL_NUMBER};
  return true;
}

bool bl_table_sort(BlTable *table, const char *order, GError **error) {
  g_auto(GStrv) words = g_strsplit(order, ",", MOST_KEYS);
  BlTableSorter sorter = {.columns = table->columns};
  for (; words[sorter.key_count]; sorter.key_count++)
    if (!read_key(table->columns, words[sorter.key_count], &sorter.keys[sorter.key_count], error))
      return false;
  sorter.rows = g_ptr_array_new_with_free_func(free_row);
  table->sorter = g_memdup2(&sorter, sizeof sorter);
  return true;
}

static int compare_cells(BlCellType type, BlCell a, BlCell b) {
  if (bl_cell_is_text(type))
    return g_ascii_strcasecmp(a.text, b.text);
  bool is_real = type == BL_CELL_VALUE || (type >= BL_CELL_MEAN && type <= BL_CELL_AMOUNT);
  return is_real ? BL_COMPARE(a.mean, b.mean) : BL_COMPARE(a.number, b.number);
}

/* What was not recorded goes last, in either direction. */
static int compare_rows(gconstpointer first, gconstpointer second, gpointer data) {
  const BlTableSorter *sorter = data;
  for (const Key *key = sorter->keys; key < sorter->keys + sorter->key_count; key++) {
    BlCell a = (*(Row *const *)first)->cells[key->column];
    BlCell b = (*(Row *const *)second)->cells[key->column];
    int order = BL_COMPARE(bl_cell_is_null(key->type, a), bl_cell_is_null(key->type, b));
    if (order == 0 && !bl_cell_is_null(key->type, a))
      order = key->is_descending ? compare_cells(key->type, b, a) : compare_cells(key->type, a, b);
    if (order != 0)
      return order;
  }
  return 0;
}

static void keep_first_rows(BlTable *table) {
  GPtrArray *rows = table->sorter->rows;
  g_ptr_array_sort_with_data(rows, compare_rows, table->sorter);
  g_ptr_array_set_size(rows, (int)MIN(rows->len, table->most_rows));
}

static GPtrArray *copy_texts(const GPtrArray *texts) {
  GPtrArray *copy = g_ptr_array_new_null_terminated(texts->len + 1, g_free, TRUE);
  for (guint i = 0; i < texts->len; i++)
    g_ptr_array_add(copy, g_strdup(texts->pdata[i]));
  return copy;
}

void bl_table_sorter_hold(BlTable *table, const BlCell *cells) {
  Row *row = g_malloc(sizeof *row + table->n_columns * sizeof *cells);
  row->columns = table->columns;
  for (size_t i = 0; i < table->n_columns; i++) {
    row->cells[i] = cells[i];
    if (bl_cell_is_text(table->columns[i].type))
      row->cells[i].text = g_strdup(cells[i].text);
    else if (table->columns[i].type == BL_CELL_TEXTS)
      row->cells[i].texts = copy_texts(cells[i].texts);
  }
  g_ptr_array_add(table->sorter->rows, row);
  if (((int64_t)table->sorter->rows->len - SPARE_ROWS) / 2 > table->most_rows)
    keep_first_rows(table);
}

void bl_table_sorter_write(BlTable *table) {
  keep_first_rows(table);
  for (guint i = 0; i < table->sorter->rows->len; i++)
    bl_table_write_row(table, ((const Row *)table->sorter->rows->pdata[i])->cells);
}

void bl_table_sorter_free(BlTableSorter *sorter) {
  g_ptr_array_unref(sorter->rows);
  g_free(sorter);
}
