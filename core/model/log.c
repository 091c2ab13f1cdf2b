#include "core/model/log.h"

#include "core/base/limits.h"

#include <string.h>

static void free_series(gpointer series) {
  g_free(((BlLogSeries *)series)->name);
  g_array_unref(((BlLogSeries *)series)->readings);
  g_free(series);
}

static char *dup_name(const char *name) {
  return g_utf8_make_valid(name, (gssize)strnlen(name, BL_MAX_NAME_BYTES));
}

BlLog *bl_log_new(const char *path) {
  BlLog *log = g_new(BlLog, 1);
  g_autofree char *name = g_path_get_basename(path);
  *log = (BlLog){.source = {.name = dup_name(name), .clock = BL_CLOCK_NONE, .error_ns = BL_UNKNOWN},
                 .series = g_ptr_array_new_with_free_func(free_series),
                 .transfers = g_array_new(FALSE, FALSE, sizeof(BlTransfer)),
                 .changes = g_array_new(FALSE, FALSE, sizeof(BlGroupChange)),
                 .top = g_array_new(FALSE, FALSE, sizeof(BlTopRow)),
                 .texts = g_string_chunk_new(BL_MAX_NAME_BYTES),
                 .names = g_ptr_array_new_with_free_func(g_free),
                 .index = g_hash_table_new(g_str_hash, g_str_equal)};
  return log;
}

void bl_log_free(BlLog *log) {
  g_free(log->source.name);
  g_ptr_array_unref(log->series);
  g_array_unref(log->transfers);
  g_array_unref(log->changes);
  g_array_unref(log->top);
  g_string_chunk_free(log->texts);
  g_hash_table_unref(log->index);
  g_ptr_array_unref(log->names);
  g_free(log);
}

BlLogSeries *bl_log_add_series(BlLog *log, const char *name, const char *unit) {
  if (log->series->len == BL_MAX_SERIES)
    return NULL;
  BlLogSeries *series = g_new(BlLogSeries, 1);
  *series = (BlLogSeries){dup_name(name), unit, 0, g_array_new(FALSE, FALSE, sizeof(BlReading))};
  g_ptr_array_add(log->series, series);
  return series;
}

uint32_t bl_log_name_node(BlLog *log, const char *name) {
  guint known = GPOINTER_TO_UINT(g_hash_table_lookup(log->index, name));
  if (known || log->names->len == BL_MAX_SITES)
    return known ? known - 1 : BL_NO_SITE;
  g_ptr_array_add(log->names, dup_name(name));
  g_hash_table_insert(log->index, log->names->pdata[log->names->len - 1], GUINT_TO_POINTER(log->names->len));
  return log->names->len - 1;
}

/* Every kind of row starts with its time. */
static int compare_times(gconstpointer a, gconstpointer b) {
  return BL_COMPARE(*(const int64_t *)a, *(const int64_t *)b);
}

static int64_t *time_at(GArray *rows, guint index) {
  return (int64_t *)(rows->data + (size_t)index * g_array_get_element_size(rows));
}

static GArray *rows_at(const BlLog *log, guint index) {
  if (index < log->series->len)
    return ((BlLogSeries *)log->series->pdata[index])->readings;
  return index == log->series->len ? log->transfers : log->top;
}

void bl_log_settle(BlLog *log) {
  BlSpan extent = {BL_TIME_MAX, BL_UNKNOWN};
  for (guint i = log->series->len; i-- > 0;)
    if (rows_at(log, i)->len == 0)
      g_ptr_array_remove_index(log->series, i);
  for (guint i = 0; i < log->series->len + 2; i++) {
    GArray *rows = rows_at(log, i);
    g_array_sort(rows, compare_times);
    if (rows->len > 0)
      extent =
          (BlSpan){MIN(extent.from_ns, *time_at(rows, 0)), MAX(extent.to_ns, *time_at(rows, rows->len - 1))};
  }
  BlNode *source = &log->source;
  source->origin_ns = source->clock != BL_CLOCK_NONE && extent.to_ns >= 0 ? extent.from_ns : 0;
  for (guint i = 0; i < log->series->len + 2; i++)
    for (guint row = 0; row < rows_at(log, i)->len; row++)
      *time_at(rows_at(log, i), row) -= source->origin_ns;
  source->duration_ns = log->last_ns = extent.to_ns < 0 ? BL_UNKNOWN : extent.to_ns - source->origin_ns;
  /* So that a lone reading can be seen. */
  if (source->duration_ns == 0)
    source->duration_ns = BL_SECOND_NS;
}
