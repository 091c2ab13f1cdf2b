/* The records that go into the node's log: counters, sums, the top processes and groups. */
#include "core/import/spool/decoder-private.h"

#include "core/base/limits.h"
#include "core/term/items.h"
#include "core/term/label.h"

#include <math.h>

/* So that a few nodes fit in a recording, however many mailboxes have come and gone. */
enum { MOST_SERIES = 4000 };

#define LONGEST_BRIDGED_NS (BL_SECOND_NS / 2)

static bool read_group(BlSpoolDecoder *decoder, const BlTerm *data) {
  BlLog *log = decoder->import.log;
  BlTerm node;
  BlItems nodes = bl_items_of(data[1]);
  log->source.contents |= BL_HAS_GROUPS;
  log->records++;
  /* An interned name is never freed. */
  if (log->changes->len >= BL_MAX_GROUP_CHANGES || !bl_items_next(&nodes, &node))
    return true;
  g_autoptr(GString) label = g_string_new(NULL);
  bl_label_name(label, data[0]);
  g_autofree char *name = bl_term_dup_atom(data[0]);
  BlGroupChange change = {
      .time_ns = BL_UNKNOWN, .group = g_intern_string(name ? name : label->str), .joins = true};
  do {
    g_autofree char *member = bl_spool_dup_atom(node);
    if ((change.node_id = bl_log_name_node(log, member)) != BL_NO_NODE)
      g_array_append_val(log->changes, change);
  } while (log->changes->len < BL_MAX_GROUP_CHANGES && bl_items_next(&nodes, &node));
  return true;
}

static gpointer series_key(BlTerm number) {
  return GUINT_TO_POINTER(bl_spool_bounded(number, UINT32_MAX));
}

/* Number, Metric, Subject. One that comes back goes on. */
static bool read_series(BlSpoolDecoder *decoder, const BlTerm *data) {
  BlLog *log = decoder->import.log;
  g_autofree char *id = bl_term_dup_atom(data[1]);
  g_autofree char *subject = bl_term_dup_text(data[2], BL_MAX_NAME_BYTES);
  BlMetric metric = bl_metric_with_id(id);
  if (!metric)
    return false;
  BlLogSeries *series = bl_log_find_metric(log, metric, subject);
  if (!series && log->series->len < MOST_SERIES)
    series = bl_log_add_metric(log, metric, subject);
  decoder->series_left_out += !series;
  if (series)
    g_hash_table_insert(decoder->series, series_key(data[0]), series);
  return true;
}

static void interrupt(gpointer number, gpointer series, gpointer time_ns) {
  GArray *readings = ((BlLogSeries *)series)->readings;
  if (readings->len > 0)
    g_array_append_vals(readings, &(BlReading){*(int64_t *)time_ns, NAN}, 1);
}

void bl_spool_interrupt_series(BlSpoolDecoder *decoder, int64_t time_ns) {
  g_hash_table_foreach(decoder->series, interrupt, &time_ns);
  g_hash_table_remove_all(decoder->series);
}

/* Time, Number */
static bool read_retired(BlSpoolDecoder *decoder, const BlTerm *data) {
  int64_t time_ns = 0;
  gpointer series = NULL;
  if (!bl_spool_read_going_on(decoder, data[0], &time_ns))
    return false;
  if (g_hash_table_steal_extended(decoder->series, series_key(data[1]), NULL, &series))
    interrupt(NULL, series, &time_ns);
  return true;
}

/* When a switch starts a node's agent anew, a series goes on without a break. */
static void add_reading(GArray *readings, BlReading sample) {
  const BlReading *last = readings->len > 0 ? &g_array_index(readings, BlReading, readings->len - 1) : NULL;
  if (last && isnan(last->value) && sample.time_ns - last->time_ns < LONGEST_BRIDGED_NS)
    g_array_set_size(readings, readings->len - 1);
  g_array_append_val(readings, sample);
}

/* Time, [{Number, Value}] */
static bool read_samples(BlSpoolDecoder *decoder, const BlTerm *data) {
  BlReading sample = {0};
  BlTerm pair[2];
  if (!bl_spool_read_going_on(decoder, data[0], &sample.time_ns))
    return false;
  decoder->import.log->records++;
  decoder->sampled_from_ns = MIN(decoder->sampled_from_ns, sample.time_ns);
  for (BlItems values = bl_items_of(data[1]); bl_items_next_tuple(&values, pair, 2);) {
    BlLogSeries *series = g_hash_table_lookup(decoder->series, series_key(pair[0]));
    if (series && bl_term_number(pair[1], &sample.value))
      add_reading(series->readings, sample);
  }
  return true;
}

/* Time, Milliseconds, and the sums of the interval that has just ended. */
static bool begin_sums(BlSpoolDecoder *decoder, const BlTerm *data, BlContents contents, int64_t *time_ns) {
  BlLog *log = decoder->import.log;
  if (!bl_spool_read_going_on(decoder, data[0], time_ns))
    return false;
  log->source.interval_ns = bl_spool_bounded(data[1], INT32_MAX) * (BL_SECOND_NS / 1000);
  log->source.contents |= contents;
  log->records++;
  return true;
}

/* {Node, Signals, Bytes} */
static bool read_traffic(BlSpoolDecoder *decoder, const BlTerm *data) {
  BlLog *log = decoder->import.log;
  BlTransfer transfer = {0};
  BlTerm row[3];
  if (!begin_sums(decoder, data, BL_HAS_TRAFFIC, &transfer.time_ns))
    return false;
  for (BlItems rows = bl_items_of(data[2]); bl_items_next_tuple(&rows, row, 3);) {
    g_autofree char *other = bl_spool_dup_atom(row[0]);
    transfer.flow = (BlFlow){bl_log_name_node(log, decoder->name), bl_log_name_node(log, other),
                             bl_spool_bounded(row[1], BL_TIME_MAX), bl_spool_bounded(row[2], BL_TIME_MAX)};
    if (transfer.flow.from != BL_NO_NODE && transfer.flow.to != BL_NO_NODE)
      g_array_append_val(log->transfers, transfer);
  }
  return true;
}

/* {From, To, Count} */
static bool read_migrations(BlSpoolDecoder *decoder, const BlTerm *data) {
  BlTransfer transfer = {.is_migration = true};
  BlTerm row[3];
  if (!begin_sums(decoder, data, BL_HAS_LOGGED_MIGRATIONS, &transfer.time_ns))
    return false;
  for (BlItems rows = bl_items_of(data[2]); bl_items_next_tuple(&rows, row, 3);) {
    transfer.flow = (BlFlow){(uint32_t)bl_spool_bounded(row[0], BL_MAX_SCHEDULERS),
                             (uint32_t)bl_spool_bounded(row[1], BL_MAX_SCHEDULERS),
                             bl_spool_bounded(row[2], BL_TIME_MAX), 0};
    g_array_append_val(decoder->import.log->transfers, transfer);
  }
  return true;
}

/* Time, [{Pid, Name, ReductionsASecond, Memory, Mailbox, Function}] */
static bool read_top(BlSpoolDecoder *decoder, const BlTerm *data) {
  BlLog *log = decoder->import.log;
  int64_t time_ns = 0;
  BlTerm cells[6];
  BlPid pid;
  if (!bl_spool_read_going_on(decoder, data[0], &time_ns))
    return false;
  log->source.contents |= BL_HAS_TOP;
  log->records++;
  for (BlItems rows = bl_items_of(data[1]);
       bl_items_next_tuple(&rows, cells, 6) && bl_term_pid(cells[0], &pid);) {
    g_autofree char *spelled = g_strdup_printf("<0.%u.%u>", (unsigned)pid.number, pid.serial);
    g_autofree char *name = bl_term_dup_text(cells[1], BL_MAX_NAME_BYTES);
    g_autofree char *function = bl_term_dup_text(cells[5], BL_MAX_NAME_BYTES);
    BlTopRow row = {time_ns,
                    .pid = g_string_chunk_insert_const(log->texts, spelled),
                    .name = g_string_chunk_insert_const(log->texts, name),
                    .function = g_string_chunk_insert_const(log->texts, function),
                    .reductions = bl_spool_bounded(cells[2], BL_TIME_MAX),
                    .memory =
                        bl_term_is_atom(cells[3]) ? BL_UNKNOWN : bl_spool_bounded(cells[3], BL_TIME_MAX),
                    .mailbox = bl_spool_bounded(cells[4], BL_TIME_MAX)};
    g_array_append_val(log->top, row);
  }
  return true;
}

const BlSpoolRecordKind bl_spool_sample_kinds[] = {
    {"samples", 2, read_samples},       {"series", 3, read_series},
    {"retired", 2, read_retired},       {"traffic", 3, read_traffic},
    {"migrations", 3, read_migrations}, {"top", 2, read_top},
    {"group", 2, read_group},           {0},
};
