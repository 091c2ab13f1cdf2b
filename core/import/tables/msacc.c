/* What msacc:print writes: each thread's share of its time in each state. A table is one reading of each, and
 * the tables of a file follow each other in time. */
#include "core/import/text/lines.h"

#include <math.h>

#define HEADER "\\bThread\\s+((?:alloc\\s+)?aux\\s+[\\w\\s]*sleep[\\w\\s]*)$"

typedef struct {
  BlLog *log;
  GHashTable *series; /* by name */
  GStrv states;
  int64_t start_ns;
  int64_t length_ns;      /* of the table that is being read */
  int64_t next_length_ns; /* which stands above its header */
} Reading;

static bool recognise(const uint8_t *head, size_t size) {
  return bl_lines_head_matches(head, size, G_MAXINT, HEADER);
}

static GStrv split_words(const char *text) {
  return g_regex_split_simple("\\s+", text, 0, 0);
}

/* The mean of the normal schedulers is what the recorder samples too. */
static void add_share(Reading *reading, const char *thread, const char *state, double share) {
  g_autofree char *name = g_strdup_printf("%s: %s", thread, state);
  BlLogSeries *series = g_hash_table_lookup(reading->series, name);
  if (!series) {
    series = g_str_equal(thread, "scheduler") ? bl_log_add_metric(reading->log, BL_METRIC_MICROSTATE, state)
                                              : bl_log_add_series(reading->log, name, "%");
    g_hash_table_insert(reading->series, g_steal_pointer(&name), series);
  }
  if (series)
    g_array_append_vals(series->readings, &(BlReading){reading->start_ns, share}, 1);
}

/* With the option `system`, each share is followed by another in brackets. */
static bool read_row(Reading *reading, const char *line) {
  g_auto(GStrv) parts = g_regex_split_simple(
      "^[>%\\s]*([a-z_]{1,30}) ?(?:\\( *(\\d{1,4})\\)|())\\s+([\\d.,]+%.*)$", line, 0, 0);
  if (!reading->states || g_strv_length(parts) < 5)
    return !g_str_has_suffix(line, "%");
  const char *cells = parts[g_strv_length(parts) - 2];
  g_auto(GStrv) shares = g_regex_split_simple("%(?:\\s*\\([^)]*\\))?\\s*", cells, 0, 0);
  g_autofree char *thread = g_strchomp(g_strdup_printf("%s %s", parts[1], parts[2]));
  if (g_strv_length(shares) != g_strv_length(reading->states) + 1)
    return false;
  reading->log->records++;
  for (guint i = 0; reading->states[i]; i++) {
    double share = 0;
    if (!bl_parse_amount(g_strdelimit(shares[i], ",", '.'), &share))
      return false;
    if (*parts[2] || g_str_equal(thread, "scheduler"))
      add_share(reading, thread, reading->states[i], share);
  }
  return true;
}

/* The normal schedulers matter most, though msacc prints them last. */
static int rank(const BlLogSeries *series) {
  return series->metric ? 0 : g_str_has_prefix(series->name, "scheduler") ? 1 : 2;
}

static int compare_series(gconstpointer a, gconstpointer b) {
  return rank(*(BlLogSeries *const *)a) - rank(*(BlLogSeries *const *)b);
}

static bool import_tables(const BlImport *import, GError **error) {
  g_autoptr(BlLines) lines = bl_lines_new(import);
  g_autoptr(GHashTable) series = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
  Reading reading = {import->log, series, .next_length_ns = import->interval_ns};
  for (const char *line; (line = bl_lines_next(lines));) {
    g_auto(GStrv) header = g_regex_split_simple(HEADER, line, G_REGEX_CASELESS, 0);
    g_auto(GStrv) time =
        g_regex_split_simple("thread real-time\\s*:\\s*(\\d{1,12}) us", line, G_REGEX_CASELESS, 0);
    if (g_strv_length(time) > 1) {
      reading.next_length_ns = MAX(g_ascii_strtoll(time[1], NULL, 10) * 1000, 1);
    } else if (g_strv_length(header) > 1) {
      g_strfreev(reading.states);
      reading.states = split_words(header[1]);
      reading.start_ns = MIN(reading.start_ns + reading.length_ns, BL_TIME_MAX / 8);
      reading.length_ns = reading.next_length_ns;
    } else if (!read_row(&reading, line)) {
      bl_lines_skip(lines, bl_lines_number(lines), 1);
    }
  }
  for (guint i = 0; i < import->log->series->len; i++)
    g_array_append_vals(((BlLogSeries *)import->log->series->pdata[i])->readings,
                        &(BlReading){reading.start_ns + reading.length_ns, NAN}, 1);
  g_ptr_array_sort(import->log->series, compare_series);
  g_strfreev(reading.states);
  return bl_lines_finish(lines, error);
}

const BlImporter bl_msacc_importer = {"msacc", "row of a thread's states", recognise, import_tables,
                                      .kind = BL_INPUT_LOG};
