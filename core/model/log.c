#include "core/model/log.h"

#include "core/base/limits.h"

#include <string.h>

/* Besides its series, a log has transfers, top rows and spans. */
enum { OTHER_ROW_KINDS = 3 };

static void free_series(gpointer series) {
  g_free(((BlLogSeries *)series)->name);
  g_free(((BlLogSeries *)series)->subject);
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
                 .spans = g_array_new(FALSE, FALSE, sizeof(BlLogSpan)),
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
  g_array_unref(log->spans);
  g_string_chunk_free(log->texts);
  g_hash_table_unref(log->index);
  g_ptr_array_unref(log->names);
  g_free(log);
}

BlLogSeries *bl_log_add_series(BlLog *log, const char *name, const char *unit) {
  if (log->series->len == BL_MAX_SERIES)
    return NULL;
  BlLogSeries *series = g_new(BlLogSeries, 1);
  *series = (BlLogSeries){dup_name(name), unit, .readings = g_array_new(FALSE, FALSE, sizeof(BlReading))};
  g_ptr_array_add(log->series, series);
  return series;
}

BlLogSeries *bl_log_add_metric(BlLog *log, BlMetric metric, const char *subject) {
  g_assert(metric != BL_METRIC_NONE && subject);
  g_autofree char *title = g_strdup_printf(bl_metrics[metric].title, subject);
  BlLogSeries *series = bl_log_add_series(log, title, bl_metrics[metric].unit);
  if (series) {
    series->metric = metric;
    series->subject = dup_name(subject);
  }
  return series;
}

BlLogSeries *bl_log_find_metric(const BlLog *log, BlMetric metric, const char *subject) {
  for (guint i = 0; i < log->series->len; i++) {
    BlLogSeries *series = log->series->pdata[i];
    if (series->metric == metric && g_strcmp0(series->subject, subject) == 0)
      return series;
  }
  return NULL;
}

uint32_t bl_log_name_node(BlLog *log, const char *name) {
  guint known = GPOINTER_TO_UINT(g_hash_table_lookup(log->index, name));
  if (known || log->names->len == BL_MAX_NODES)
    return known ? known - 1 : BL_NO_NODE;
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
  return ((GArray *const[OTHER_ROW_KINDS]){log->transfers, log->top, log->spans})[index - log->series->len];
}

static guint count_before(GArray *rows, int64_t time_ns) {
  guint count = rows->len;
  while (count > 0 && *time_at(rows, count - 1) >= time_ns)
    count--;
  return count;
}

static void append_since(GArray *copy, GArray *rows, int64_t since_ns) {
  guint first = count_before(rows, since_ns);
  if (first < rows->len)
    g_array_append_vals(copy, time_at(rows, first), rows->len - first);
}

static void move_texts(GArray *top, GStringChunk *texts) {
  for (guint i = 0; i < top->len; i++) {
    BlTopRow *row = &g_array_index(top, BlTopRow, i);
    row->pid = g_string_chunk_insert_const(texts, row->pid);
    row->name = g_string_chunk_insert_const(texts, row->name);
    row->function = g_string_chunk_insert_const(texts, row->function);
  }
}

BlLog *bl_log_copy_since(const BlLog *log, int64_t since_ns) {
  BlLog *copy = bl_log_new("");
  g_free(copy->source.name);
  copy->source = log->source;
  copy->source.name = g_strdup(log->source.name);
  for (guint i = 0; i < log->series->len; i++) {
    const BlLogSeries *series = log->series->pdata[i];
    BlLogSeries *own = bl_log_add_series(copy, series->name, series->unit);
    own->metric = series->metric;
    own->subject = g_strdup(series->subject);
    append_since(own->readings, series->readings, since_ns);
    copy->records = MAX(copy->records, own->readings->len);
  }
  append_since(copy->transfers, log->transfers, since_ns);
  append_since(copy->top, log->top, since_ns);
  move_texts(copy->top, copy->texts);
  copy->records = MAX(copy->records, MIN(log->records, 1));
  g_array_append_vals(copy->changes, log->changes->data, log->changes->len);
  for (guint i = 0; i < log->names->len; i++)
    bl_log_name_node(copy, log->names->pdata[i]);
  return copy;
}

void bl_log_forget(BlLog *log, int64_t before_ns, GHashTable *in_use) {
  for (guint i = 0; i < log->series->len + OTHER_ROW_KINDS; i++)
    if (rows_at(log, i)->len > 0)
      g_array_remove_range(rows_at(log, i), 0, count_before(rows_at(log, i), before_ns));
  for (guint i = log->series->len; i-- > 0;)
    if (rows_at(log, i)->len == 0 && !g_hash_table_contains(in_use, log->series->pdata[i]))
      g_ptr_array_remove_index(log->series, i);
  GStringChunk *texts = g_string_chunk_new(BL_MAX_NAME_BYTES);
  move_texts(log->top, texts);
  g_string_chunk_free(log->texts);
  log->texts = texts;
}

int64_t bl_log_count_bytes(const BlLog *log) {
  int64_t bytes = 0;
  for (guint i = 0; i < log->series->len + OTHER_ROW_KINDS; i++)
    bytes += (int64_t)rows_at(log, i)->len * g_array_get_element_size(rows_at(log, i));
  return bytes;
}

/* Percept2 and users' scripts name such a column after the VM's own item, perhaps with a pid. */
static void recognise_mailbox(BlLogSeries *series) {
  if (series->metric || !strstr(series->name, "message_queue_len"))
    return;
  const char *pid = strrchr(series->name, '<');
  series->metric = BL_METRIC_MAILBOX;
  series->subject = g_strdup(pid ? pid : "");
}

void bl_log_settle(BlLog *log) {
  for (guint i = 0; i < log->series->len; i++)
    recognise_mailbox(log->series->pdata[i]);
  BlSpan extent = {BL_TIME_MAX, BL_UNKNOWN};
  for (guint i = log->series->len; i-- > 0;)
    if (rows_at(log, i)->len == 0)
      g_ptr_array_remove_index(log->series, i);
  for (guint i = 0; i < log->series->len + OTHER_ROW_KINDS; i++) {
    GArray *rows = rows_at(log, i);
    g_array_sort(rows, compare_times);
    if (rows->len > 0)
      extent =
          (BlSpan){MIN(extent.from_ns, *time_at(rows, 0)), MAX(extent.to_ns, *time_at(rows, rows->len - 1))};
  }
  for (guint i = 0; i < log->spans->len; i++)
    extent.from_ns =
        MIN(extent.from_ns, *time_at(log->spans, i) - g_array_index(log->spans, BlLogSpan, i).length_ns);
  BlNode *source = &log->source;
  source->origin_ns = source->clock != BL_CLOCK_NONE && extent.to_ns >= 0 ? extent.from_ns : 0;
  for (guint i = 0; i < log->series->len + OTHER_ROW_KINDS; i++)
    for (guint row = 0; row < rows_at(log, i)->len; row++)
      *time_at(rows_at(log, i), row) -= source->origin_ns;
  source->duration_ns = log->last_ns = extent.to_ns < 0 ? BL_UNKNOWN : extent.to_ns - source->origin_ns;
  /* So that a lone reading can be seen. */
  if (source->duration_ns == 0)
    source->duration_ns = BL_SECOND_NS;
}
