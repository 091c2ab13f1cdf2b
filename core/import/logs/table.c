/* Tables of numbers under a header: vmstat's, iostat's, and any that a script prints. Headers repeat and
 * take turns, and a row that starts with a word, such as a disk's name, has series of its own. */
#include "core/import/logs/header.h"

#include "core/base/error.h"
#include "core/base/limits.h"
#include "core/import/logs/columns.h"
#include "core/import/text/lines.h"

#include <math.h>
#include <string.h>

/* Numbers of seconds beyond this count from 1970. */
#define FIRST_EPOCH_SECOND 1e9

enum { MOST_TABLES = 256 };

/* Words before a row's first number are its key, and later ones are notes. */
typedef enum { FOR_NUMBERS, FOR_KEYS, FOR_NOTES } Use;

/* The rows of one table that have one key. */
typedef struct {
  int64_t tick; /* of the latest */
  BlLogSeries *series[];
} Rows;

typedef struct {
  BlHeader *header;
  Use *uses; /* by column, as the first row has them */
  int64_t first_line;
  GHashTable *rows; /* key → Rows */
  int64_t tick;
  bool has_rows_in_tick;
} Table;

typedef struct {
  BlLines *lines;
  BlLog *log;
  int64_t interval_ns;
  int64_t written_ns; /* when the latest lines were printed, if the recorder noted that; else 0 */
  BlCells cells;
  BlColumns *columns;
  GHashTable *tables; /* a header's line → Table */
  Table *table;
  /* The latest two lines that were not rows, which the next row may have for its header. */
  char *upper;
  char *lower;
  int64_t lower_number;
  GHashTable *titles; /* lines that came before any row, or above a header */
  GArray *stamps;     /* BlStamp; until they are resolved, a reading's time is an index into these */
  BlStamp block_stamp;
  bool has_block_stamp;
  bool counts_from_1970;
  bool has_times_without_unit;
  int64_t unread;
  char *failure;
} Reader;

static void free_table(gpointer data) {
  Table *table = data;
  bl_header_free(table->header);
  g_hash_table_unref(table->rows);
  g_free(table->uses);
  g_free(table);
}

static void skip(Reader *reader, int64_t number) {
  bl_lines_skip(reader->lines, number, 1);
  reader->unread++;
}

static void end_tick(Table *table) {
  table->tick += table->has_rows_in_tick;
  table->has_rows_in_tick = false;
}

static bool read_time(Reader *reader, BlStamp *stamp) {
  const BlHeader *header = reader->table->header;
  *stamp = reader->has_block_stamp
               ? reader->block_stamp
               : (BlStamp){.time_ns = (int64_t)MIN((double)reader->table->tick * (double)reader->interval_ns,
                                                   BL_WALL_CLOCK_MAX_NS)};
  if (bl_cells_count(&reader->cells, BL_CELL_IS_STAMP) > 0) {
    *stamp = reader->cells.stamp;
    stamp->has_zone |= header->is_utc;
    return true;
  }
  if (header->time_column == BL_NO_COLUMN) {
    if (reader->written_ns > 0 && !reader->has_block_stamp) {
      *stamp = (BlStamp){.time_ns = reader->written_ns};
      reader->counts_from_1970 = true;
    }
    return true;
  }
  if (header->time_column >= reader->cells.cells->len ||
      bl_cells_at(&reader->cells, header->time_column)->kind != BL_CELL_IS_NUMBER)
    return false;
  const BlCellNumber *number = &bl_cells_at(&reader->cells, header->time_column)->number;
  double value = number->value;
  double given_ns =
      number->unit && g_str_equal(number->unit->kind, "ns") ? number->unit->size : header->time_unit_ns;
  double unit_ns = given_ns > 0 ? given_ns : 1e9;
  reader->has_times_without_unit |= given_ns == 0;
  while (given_ns == 0 && unit_ns > 1 && value * unit_ns >= 1e3 * FIRST_EPOCH_SECOND * 1e9)
    unit_ns /= 1000;
  reader->counts_from_1970 |= value * unit_ns >= FIRST_EPOCH_SECOND * 1e9;
  bool is_usable = value >= 0 && value * unit_ns <= BL_WALL_CLOCK_MAX_NS;
  /* In two parts, since a double holds a date only to a few hundred nanoseconds. */
  *stamp = (BlStamp){.time_ns = is_usable ? (int64_t)value * (int64_t)unit_ns +
                                                llround((value - floor(value)) * unit_ns)
                                          : 0};
  return is_usable;
}

static Rows *find_rows(Reader *reader, GString *key) {
  Table *table = reader->table;
  for (guint i = 0; i < reader->cells.cells->len; i++)
    if (table->uses[i] == FOR_KEYS)
      g_string_append_printf(key, "%s ", bl_cells_at(&reader->cells, i)->text);
  Rows *rows = g_hash_table_lookup(table->rows, key->str);
  if (!rows) {
    rows = g_malloc0(sizeof(Rows) + table->header->names->len * sizeof(BlLogSeries *));
    g_hash_table_insert(table->rows, g_strdup(key->str), rows);
  } else if (rows->tick == table->tick) {
    end_tick(table);
  }
  rows->tick = table->tick;
  table->has_rows_in_tick = true;
  return rows;
}

static void add_reading(Reader *reader, Rows *rows, const char *key, guint column) {
  if (!rows->series[column]) {
    g_autofree char *name = g_strconcat(key, reader->table->header->names->pdata[column], NULL);
    rows->series[column] = bl_log_add_series(reader->log, name, "");
  }
  if (rows->series[column])
    bl_columns_add(reader->columns, rows->series[column], reader->stamps->len - 1,
                   bl_cells_at(&reader->cells, column));
  else if (!reader->failure)
    reader->failure = g_strdup_printf("it has more than %d series", BL_MAX_SERIES);
}

/* A number shows that the word in the first row was one that cannot be read. */
static void correct_uses(Reader *reader) {
  for (guint i = 0; i < reader->cells.cells->len; i++) {
    if (reader->table->uses[i] != FOR_NUMBERS && bl_cells_at(&reader->cells, i)->kind == BL_CELL_IS_NUMBER) {
      reader->table->uses[i] = FOR_NUMBERS;
      skip(reader, reader->table->first_line);
    }
  }
}

static void add_row(Reader *reader) {
  correct_uses(reader);
  bl_columns_see_row(reader->columns, &reader->cells, reader->table->header->separator,
                     bl_lines_number(reader->lines));
  g_autoptr(GString) key = g_string_new(NULL);
  Rows *rows = find_rows(reader, key);
  BlStamp stamp;
  bool is_whole = read_time(reader, &stamp);
  if (is_whole) {
    g_array_append_val(reader->stamps, stamp);
    reader->log->records++;
  }
  for (guint i = 0, count = is_whole ? reader->cells.cells->len : 0; i < count; i++) {
    const BlTextCell *cell = bl_cells_at(&reader->cells, i);
    if (reader->table->uses[i] != FOR_NUMBERS || i == reader->table->header->time_column)
      continue;
    if (cell->kind == BL_CELL_IS_NUMBER)
      add_reading(reader, rows, key->str, i);
    is_whole &= cell->kind != BL_CELL_IS_WORD;
  }
  if (!is_whole)
    skip(reader, bl_lines_number(reader->lines));
}

/* If the row fits the latest line of words, that line is its header. */
static bool take_header(Reader *reader, const char *row) {
  Table *table = g_hash_table_lookup(reader->tables, reader->lower);
  if (table) {
    bl_cells_split(&reader->cells, row, table->header->separator);
    if (!bl_header_fits(table->header, &reader->cells))
      return false;
  } else {
    BlHeader *header = g_hash_table_size(reader->tables) < MOST_TABLES
                           ? bl_header_read(reader->upper, reader->lower, row, &reader->cells)
                           : NULL;
    if (!header)
      return false;
    table = g_new(Table, 1);
    *table = (Table){.header = header,
                     .uses = g_new0(Use, header->names->len),
                     .first_line = bl_lines_number(reader->lines),
                     .rows = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free)};
    bool has_number = false;
    for (guint i = 0; i < reader->cells.cells->len; i++) {
      BlTextCellKind kind = bl_cells_at(&reader->cells, i)->kind;
      has_number |= kind == BL_CELL_IS_NUMBER && i != header->time_column;
      if (kind == BL_CELL_IS_WORD)
        table->uses[i] = has_number ? FOR_NOTES : FOR_KEYS;
    }
    g_hash_table_insert(reader->tables, g_strdup(reader->lower), table);
  }
  end_tick(table);
  reader->table = table;
  g_clear_pointer(&reader->lower, g_free);
  if (reader->upper)
    g_hash_table_add(reader->titles, g_steal_pointer(&reader->upper));
  return true;
}

/* Words that head nothing are a title before the first row, and unread after it. */
static void drop_words(Reader *reader, char **line) {
  if (*line && reader->table && **line != '#' && !g_hash_table_contains(reader->titles, *line) &&
      !g_hash_table_contains(reader->tables, *line))
    skip(reader, reader->lower_number - (line == &reader->upper));
  else if (*line)
    g_hash_table_add(reader->titles, g_steal_pointer(line));
  g_clear_pointer(line, g_free);
}

static void read_line(Reader *reader, const char *line) {
  if (!line[strspn(line, " \t,;|\"-=+")])
    return;
  if (g_str_has_prefix(line, BL_LOG_TIME_MARK)) {
    reader->written_ns =
        (int64_t)MIN(g_ascii_strtoull(line + strlen(BL_LOG_TIME_MARK), NULL, 10), BL_WALL_CLOCK_MAX_NS);
    return;
  }
  bool is_comment = *line == '#';
  if (!is_comment && reader->lower && take_header(reader, line)) {
    add_row(reader);
    return;
  }
  bl_cells_split(&reader->cells, line, (char)(reader->table ? reader->table->header->separator : ' '));
  if (!is_comment && reader->table && bl_header_fits(reader->table->header, &reader->cells) &&
      !g_hash_table_contains(reader->tables, line)) {
    drop_words(reader, &reader->upper);
    drop_words(reader, &reader->lower);
    add_row(reader);
  } else if (reader->cells.cells->len == 1 && bl_cells_at(&reader->cells, 0)->kind == BL_CELL_IS_STAMP) {
    reader->block_stamp = reader->cells.stamp;
    reader->has_block_stamp = true;
  } else if (!is_comment && reader->table && bl_cells_count(&reader->cells, BL_CELL_IS_NUMBER) > 0 &&
             !g_hash_table_contains(reader->tables, line) && !g_hash_table_contains(reader->titles, line)) {
    skip(reader, bl_lines_number(reader->lines));
  } else {
    drop_words(reader, &reader->upper);
    reader->upper = reader->lower;
    reader->lower = g_strdup(line);
    reader->lower_number = bl_lines_number(reader->lines);
  }
}

static void give_times(Reader *reader) {
  if (reader->has_times_without_unit)
    bl_stamps_convert_serial_dates(reader->stamps);
  const char *failure = bl_stamps_resolve(reader->stamps, &reader->log->source.clock);
  if (failure && !reader->failure)
    reader->failure = g_strdup(failure);
  if (reader->counts_from_1970)
    reader->log->source.clock = BL_CLOCK_WALL;
  for (guint i = 0; i < reader->log->series->len; i++) {
    GArray *readings = ((BlLogSeries *)reader->log->series->pdata[i])->readings;
    for (BlReading *reading = (BlReading *)readings->data;
         reading < (BlReading *)readings->data + readings->len; reading++)
      reading->time_ns = g_array_index(reader->stamps, BlStamp, reading->time_ns).time_ns;
  }
}

/* Returns NULL, or why it cannot be read. */
static char *read_tables(BlLines *lines, const BlImport *import, int64_t *unread) {
  g_autoptr(GHashTable) tables = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, free_table);
  g_autoptr(GHashTable) titles = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
  g_autoptr(GArray) stamps = g_array_new(FALSE, FALSE, sizeof(BlStamp));
  g_autoptr(BlColumns) columns = bl_columns_new();
  Reader reader = {lines,
                   import->log,
                   import->interval_ns,
                   .cells = bl_cells_new(),
                   .columns = columns,
                   .tables = tables,
                   .titles = titles,
                   .stamps = stamps};
  bl_lines_keep_layout(lines);
  for (const char *line; !reader.failure && (line = bl_lines_next(lines));)
    read_line(&reader, line);
  drop_words(&reader, &reader.upper);
  drop_words(&reader, &reader.lower);
  bl_cells_clear(&reader.cells);
  if (!reader.failure)
    reader.failure = bl_columns_finish(columns);
  give_times(&reader);
  *unread = reader.unread + g_hash_table_size(titles) / 8;
  return reader.failure;
}

static bool recognise(const uint8_t *head, size_t size) {
  g_autoptr(BlLines) lines = bl_lines_new_for_head(head, size);
  g_autoptr(BlLog) log = bl_log_new("");
  int64_t unread = 0;
  g_autofree char *failure =
      read_tables(lines, &(BlImport){.log = log, .interval_ns = BL_SECOND_NS}, &unread);
  return log->records > unread && (log->series->len > 0 || failure);
}

static bool import_table(const BlImport *import, GError **error) {
  g_autoptr(BlLines) lines = bl_lines_new(import);
  int64_t unread = 0;
  g_autofree char *failure = read_tables(lines, import, &unread);
  if (failure)
    return bl_fail(error, BL_ERROR_INPUT, "%s cannot be read: %s.", bl_input_name(import->input), failure);
  return bl_lines_finish(lines, error);
}

const BlImporter bl_table_importer = {"table", "table of numbers under a header", recognise, import_table,
                                      .kind = BL_INPUT_LOOSE_LOG};
