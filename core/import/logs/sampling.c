/* Percept2's sampling logs: a line that names the item, and then seconds and values. Those for each scheduler
 * are cumulative and reversed. The oldest run queue logs have no first line. */
#include "core/import/logs/cells.h"

#include "core/base/limits.h"
#include "core/import/text/lines.h"

#include <math.h>
#include <string.h>

typedef struct {
  const char *name;
  const char *unit;
  const char *const *columns; /* NULL for one column, or one for each scheduler */
  bool is_by_scheduler;
} Item;

static const char *const memories[] = {"total", "processes", "ets", "atom", "code", "binary", NULL};

static const Item items[] = {
    {"run_queues", "", NULL, true},         {"scheduler_utilisation", "", NULL, true},
    {"mem_info", "MB", memories, false},    {"run_queue", "", NULL, false},
    {"process_count", "", NULL, false},     {"schedulers_online", "", NULL, false},
    {"message_queue_len", "", NULL, false},
};
static const Item nameless = {"column", "", NULL, false};

typedef struct {
  const Item *item; /* NULL until a line names it */
  BlCells cells;
  int64_t titles;
  int64_t unread;
  bool has_rise;
  bool has_fractions;
} Reader;

static const Item *find_item(const char *line) {
  const char *name = line + strspn(line, "#\" \t");
  size_t length = strcspn(name, "\" \t,;");
  for (size_t i = 0;
       strchr(line, '#') && !name[length + strspn(name + length, "\" \t,;")] && i < G_N_ELEMENTS(items); i++)
    if (length == strlen(items[i].name) && g_ascii_strncasecmp(name, items[i].name, length) == 0)
      return &items[i];
  return NULL;
}

static bool add_row(Reader *reader, BlLog *log, const char *line) {
  /* A comma among spaces is a decimal one. */
  bool has_spaces = g_regex_match_simple("\\d[ \\t]+\\d", line, 0, 0);
  bl_cells_split(&reader->cells, line, bl_cells_find_separator(has_spaces ? "" : line));
  guint count = reader->cells.cells->len;
  if (count < 2 || count > BL_MAX_SCHEDULERS + 1 ||
      bl_cells_count(&reader->cells, BL_CELL_IS_NUMBER) < count ||
      (log->records > 0 && count != log->series->len + 1))
    return false;
  double time_ns = bl_cells_at(&reader->cells, 0)->number.value * 1e9;
  if (time_ns < 0 || time_ns > BL_WALL_CLOCK_MAX_NS)
    return false;
  for (guint i = 1; i < count; i++) {
    BlReading reading = {llround(time_ns), bl_cells_at(&reader->cells, i)->number.value};
    const BlLogSeries *series = log->records > 0 ? log->series->pdata[i - 1] : bl_log_add_series(log, "", "");
    g_array_append_val(series->readings, reading);
    reader->has_rise |= i > 1 && reading.value > bl_cells_at(&reader->cells, i - 1)->number.value;
    reader->has_fractions |= reading.value != floor(reading.value) || reading.value < 0;
  }
  log->records++;
  return true;
}

static Reader read_rows(BlLines *lines, BlLog *log) {
  Reader reader = {.cells = bl_cells_new()};
  bl_lines_keep_layout(lines);
  for (const char *line; (line = bl_lines_next(lines));) {
    const Item *item = find_item(line);
    if (item && (!reader.item || item == reader.item)) {
      reader.item = item;
    } else if (!line[strspn(line, " \t,;\"")] || add_row(&reader, log, line)) {
      continue;
    } else if (log->records == 0) {
      reader.titles++;
    } else if (*line != '#' || item) {
      bl_lines_skip(lines, bl_lines_number(lines), 1);
      reader.unread++;
    }
  }
  bl_cells_clear(&reader.cells);
  return reader;
}

static BlReading *readings_of(const BlLog *log, guint column) {
  return (BlReading *)((BlLogSeries *)log->series->pdata[column])->readings->data;
}

static void undo_sums(BlLog *log) {
  guint count = log->series->len;
  for (guint column = 0; column + 1 < count; column++)
    for (int64_t row = 0; row < log->records; row++)
      readings_of(log, column)[row].value -= readings_of(log, column + 1)[row].value;
  for (guint column = 0; column < count / 2; column++) {
    gpointer last = log->series->pdata[count - 1 - column];
    log->series->pdata[count - 1 - column] = log->series->pdata[column];
    log->series->pdata[column] = last;
  }
}

static void name_series(BlLog *log, const Item *item) {
  guint named = item->columns ? g_strv_length((char **)item->columns) : 0;
  for (guint i = 0; i < log->series->len; i++) {
    BlLogSeries *series = log->series->pdata[i];
    g_free(series->name);
    if (i < named)
      series->name = g_strjoin(" ", item->name, item->columns[i], NULL);
    else if (item->is_by_scheduler || log->series->len > 1)
      series->name = g_strdup_printf("%s %u", item->name, i + 1);
    else
      series->name = g_strdup(item->name);
    series->unit = item->unit;
    if (item == items) {
      series->metric = BL_METRIC_RUN_QUEUE;
      series->subject = g_strdup_printf("%u", i + 1);
    }
  }
  log->source.schedulers = item == items ? log->series->len : 0;
}

static bool import_samples(const BlImport *import, GError **error) {
  g_autoptr(BlLines) lines = bl_lines_new(import);
  Reader reader = read_rows(lines, import->log);
  const Item *item = reader.item;
  if (!item)
    item = reader.has_fractions || import->log->series->len < 2 ? &nameless : items;
  if (item->is_by_scheduler && (reader.item || !reader.has_rise))
    undo_sums(import->log);
  name_series(import->log, item);
  return bl_lines_finish(lines, error);
}

static bool judge(const uint8_t *head, size_t size, bool must_be_named) {
  enum { MOST_TITLES = 3 };
  g_autoptr(BlLines) lines = bl_lines_new_for_head(head, size);
  g_autoptr(BlLog) log = bl_log_new("");
  Reader reader = read_rows(lines, log);
  return must_be_named ? reader.item != NULL
                       : log->records > reader.unread + 1 && reader.titles <= MOST_TITLES;
}

static bool recognise_named(const uint8_t *head, size_t size) {
  return judge(head, size, true);
}

static bool recognise_bare(const uint8_t *head, size_t size) {
  return judge(head, size, false);
}

const BlImporter bl_sampling_importer = {"sampling", "row of seconds and values", recognise_named,
                                         import_samples, .kind = BL_INPUT_LOG};
const BlImporter bl_run_queues_importer = {"run-queues", "row of seconds and values", recognise_bare,
                                           import_samples, .kind = BL_INPUT_LOOSE_LOG};
