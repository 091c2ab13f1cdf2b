#include "core/export/differences.h"

#include "core/export/output.h"

#include <math.h>

enum { TOLD_OF_EACH = 5 };

static const BlColumn data_columns[] = {
    {"measure", NULL, BL_CELL_TEXT}, {"subject", NULL, BL_CELL_TEXT},     {"unit", NULL, BL_CELL_TEXT},
    {"before", NULL, BL_CELL_VALUE}, {"after", NULL, BL_CELL_VALUE},      {"change", NULL, BL_CELL_VALUE},
    {"ratio", NULL, BL_CELL_VALUE},  {"significant", NULL, BL_CELL_FLAG}, {0},
};

static const BlColumn text_columns[] = {
    {"measure", "Measure", BL_CELL_TEXT}, {"before", "Before", BL_CELL_FIGURE},
    {"after", "After", BL_CELL_FIGURE},   {"change", "Change", BL_CELL_FIGURE},
    {"subject", "Of", BL_CELL_NAME},      {0},
};

static void add_data(BlTable *table, const BlComparison *comparison, const BlDifference *one) {
  double before = one->value[BL_BEFORE] < 0 ? NAN : one->value[BL_BEFORE];
  double after = one->value[BL_AFTER] < 0 ? NAN : one->value[BL_AFTER];
  double ratio = bl_difference_ratio(one);
  const BlCell cells[] = {{.text = bl_compared[one->measure].name},
                          {.text = one->subject},
                          {.text = bl_comparison_unit(comparison, one->measure)},
                          {.mean = before},
                          {.mean = after},
                          {.mean = after - before},
                          {.mean = isfinite(ratio) ? ratio : NAN},
                          {.number = one->is_significant}};
  bl_table_add_row(table, cells);
}

static void add_text(BlTable *table, const BlComparison *comparison, const BlDifference *one, bool is_first) {
  BlText before = bl_comparison_format(comparison, one->measure, one->value[BL_BEFORE]);
  BlText after = bl_comparison_format(comparison, one->measure, one->value[BL_AFTER]);
  BlText change = bl_difference_format(one);
  const BlCell cells[] = {
      {.text = is_first ? bl_compared[one->measure].name : ""},
      {.text = before.text},
      {.text = after.text},
      {.text = one->is_significant || bl_difference_ratio(one) == 0 ? change.text : BL_WITHIN_NOISE},
      {.text = one->subject ? one->subject : "all"}};
  bl_table_add_row(table, cells);
}

bool bl_differences_write(const BlComparison *comparison, BlTableFormat format, const char *path,
                          GError **error) {
  g_autoptr(BlOutput) output = bl_output_open(path, error);
  if (!output)
    return false;
  bool is_text = format == BL_TABLE_TEXT;
  if (is_text) {
    bl_write_line(output->stream, "%s", comparison->verdict);
    fputc('\n', output->stream);
  }
  g_autoptr(BlTable) table =
      bl_table_new(output->stream, format, is_text ? text_columns : data_columns, false);
  unsigned told[BL_N_COMPARED] = {0};
  for (guint i = 0; i < comparison->differences->len; i++) {
    const BlDifference *one = &g_array_index(comparison->differences, BlDifference, i);
    if (!is_text)
      add_data(table, comparison, one);
    else if (!one->subject || (told[one->measure] <= TOLD_OF_EACH && one->is_significant))
      add_text(table, comparison, one, told[one->measure]++ == 0);
  }
  bl_table_finish(table);
  return bl_output_commit(output, error);
}
