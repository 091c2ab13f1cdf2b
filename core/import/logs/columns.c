#include "core/import/logs/columns.h"

#include <math.h>

typedef struct {
  GArray *readings;
  guint index;
} Place;

/* What a file has shown of the point, or of the comma. */
typedef struct {
  bool is_decimal;
  GArray *doubts;    /* Place */
  char *first_doubt; /* the message, should it stay in doubt; NULL if the separator gives a meaning */
  bool usually_groups;
} Mark;

struct BlColumns {
  Mark point;
  Mark comma;
  GHashTable *units; /* BlLogSeries → BlCellUnit */
  char separator;
  int64_t line;
  char *failure;
};

BlColumns *bl_columns_new(void) {
  BlColumns *columns = g_new0(BlColumns, 1);
  columns->point.doubts = g_array_new(FALSE, FALSE, sizeof(Place));
  columns->comma.doubts = g_array_new(FALSE, FALSE, sizeof(Place));
  columns->units = g_hash_table_new(NULL, NULL);
  return columns;
}

void bl_columns_free(BlColumns *columns) {
  g_array_unref(columns->point.doubts);
  g_array_unref(columns->comma.doubts);
  g_free(columns->point.first_doubt);
  g_free(columns->comma.first_doubt);
  g_hash_table_unref(columns->units);
  g_free(columns->failure);
  g_free(columns);
}

void bl_columns_see_row(BlColumns *columns, const BlCells *row, char separator, int64_t line) {
  columns->separator = separator;
  columns->line = line;
  for (guint i = 0; i < row->cells->len; i++) {
    const BlTextCell *cell = bl_cells_at(row, i);
    columns->point.is_decimal |= cell->kind == BL_CELL_IS_NUMBER && cell->number.decimal_mark == '.';
    columns->comma.is_decimal |= cell->kind == BL_CELL_IS_NUMBER && cell->number.decimal_mark == ',';
  }
}

/* Between commas, a comma groups thousands. Semicolons are what spreadsheets use where the comma is decimal,
 * so only there is a point in doubt. */
static void add_doubt(BlColumns *columns, const BlTextCell *cell, Place place) {
  bool is_comma = cell->number.doubtful_mark == ',';
  Mark *mark = is_comma ? &columns->comma : &columns->point;
  g_array_append_val(mark->doubts, place);
  mark->usually_groups |= is_comma && columns->separator == ',';
  bool is_open =
      is_comma ? columns->separator != ',' && columns->separator != ';' : columns->separator == ';';
  if (is_open && !mark->first_doubt)
    mark->first_doubt =
        g_strdup_printf("on line %" G_GINT64_FORMAT
                        ", the %s in %s could be a decimal one or could group thousands; write it %s",
                        columns->line, is_comma ? "comma" : "point", cell->text,
                        is_comma ? "with a dot, or with neither" : "with a decimal comma, or with neither");
}

static double in_unit_of_series(BlColumns *columns, BlLogSeries *series, const BlTextCell *cell) {
  const BlCellUnit *unit = cell->number.unit;
  const BlCellUnit *first = g_hash_table_lookup(columns->units, series);
  if (unit && !first) {
    g_hash_table_insert(columns->units, series, (gpointer)unit);
    series->unit = g_intern_static_string(unit->symbol);
  }
  if (!unit || !first || unit == first)
    return cell->number.value;
  if (!g_str_equal(unit->kind, first->kind) && !columns->failure)
    columns->failure = g_strdup_printf("on line %" G_GINT64_FORMAT ", %s stands in a column that is in %s",
                                       columns->line, cell->text, first->symbol);
  return cell->number.value * unit->size / first->size;
}

void bl_columns_add(BlColumns *columns, BlLogSeries *series, int64_t time_ns, const BlTextCell *cell) {
  if (cell->number.doubtful_mark)
    add_doubt(columns, cell, (Place){series->readings, series->readings->len});
  BlReading reading = {time_ns, in_unit_of_series(columns, series, cell)};
  g_array_append_val(series->readings, reading);
}

static void settle(BlColumns *columns, Mark *mark, const Mark *other) {
  if (mark->is_decimal)
    return;
  if (mark->first_doubt && !other->is_decimal && !columns->failure)
    columns->failure = g_steal_pointer(&mark->first_doubt);
  for (guint i = 0; (other->is_decimal || mark->usually_groups) && i < mark->doubts->len; i++) {
    Place place = g_array_index(mark->doubts, Place, i);
    double *value = &g_array_index(place.readings, BlReading, place.index).value;
    *value = round(*value * 1e9) / 1e6;
  }
}

char *bl_columns_finish(BlColumns *columns) {
  settle(columns, &columns->point, &columns->comma);
  settle(columns, &columns->comma, &columns->point);
  return g_steal_pointer(&columns->failure);
}
