#include "core/load/amend.h"

#include "core/base/error.h"
#include "core/base/times.h"
#include "core/base/units.h"
#include "core/base/warnings.h"
#include "core/features/cluster/streams.h"
#include "core/features/counters/streams.h"
#include "core/features/requests/streams.h"
#include "core/store/catalog/catalog.h"
#include "core/store/catalog/cluster.h"
#include "core/store/catalog/top.h"
#include "core/store/tracks/track-writer.h"

#include <math.h>
#include <string.h>

enum { OPEN_TRACK_BYTES = 16 << 20 };

/* Dates say where a log belongs only beside a wall clock, and only if the two meet. */
static void place_dated_log(BlRecording *recording, BlNode *log) {
  const BlNode *first = NULL;
  for (uint32_t id = 0; id < recording->nodes->len; id++) {
    const BlNode *node = bl_recording_node(recording, id);
    if (node->duration_ns == BL_UNKNOWN)
      continue;
    long double start_ns = (long double)node->origin_ns + node->clock_offset_ns;
    if (node->clock == BL_CLOCK_WALL && log->origin_ns <= start_ns + node->duration_ns + BL_SECOND_NS &&
        start_ns <= log->origin_ns + log->duration_ns + BL_SECOND_NS)
      return;
    first = first ? first : node;
  }
  if (!first)
    return;
  log->clock = BL_CLOCK_NONE;
  log->origin_ns = 0;
  bl_warn(recording->warnings, "mixed_clocks", 1,
          "%s is drawn from the start of the trace, since %s. A clock offset moves it.", log->name,
          first->clock == BL_CLOCK_WALL ? "its dates do not meet the trace’s" : "the trace has no dates");
}

static const BlNode *find_own_node(const BlRecording *recording, const BlNode *log) {
  uint32_t id = bl_recording_find_own_node(recording, log);
  return id == BL_NO_NODE ? NULL : bl_recording_node(recording, id);
}

static void store_series(BlTrackWriter *writer, BlRecording *recording, uint32_t source,
                         const BlLogSeries *logged) {
  BlSeries series = {g_strdup(logged->name), g_strdup(logged->unit), BL_SERIES_LOGGED,          source,
                     recording->series->len, logged->metric,         g_strdup(logged->subject), 0};
  g_array_append_val(recording->series, series);
  BlTrack track = {&bl_readings_stream, series.owner, source};
  const BlReading *readings = (const BlReading *)logged->readings->data;
  for (guint i = 0; i < logged->readings->len; i++) {
    int64_t until_ns = i + 1 < logged->readings->len ? readings[i + 1].time_ns
                                                     : bl_recording_source(recording, source)->duration_ns;
    if (isnan(readings[i].value))
      bl_track_writer_skip(writer, track, until_ns);
    else
      bl_track_writer_append(writer, track, (BlSpan){readings[i].time_ns, until_ns},
                             (const uint64_t[]){bl_real_encode(readings[i].value)});
  }
  bl_track_writer_release(writer, track);
}

static void store_transfers(BlTrackWriter *writer, uint32_t source, const BlLog *log,
                            const uint32_t *node_ids, GHashTable *traffic) {
  const BlStream *other = log->source.contents & BL_HAS_TRAFFIC ? &bl_traffic_stream : &bl_exchanges_stream;
  for (guint i = 0; i < log->transfers->len; i++) {
    const BlTransfer *transfer = &g_array_index(log->transfers, BlTransfer, i);
    const BlStream *stream = transfer->is_migration ? &bl_migrations_stream : other;
    BlFlow flow = transfer->flow;
    if (stream == &bl_traffic_stream) {
      flow = (BlFlow){node_ids[flow.from], node_ids[flow.to], flow.count, flow.bytes};
      bl_flow_table_add(traffic, flow);
    }
    const uint64_t values[BL_TRANSFER_COLUMNS] = {
        flow.from, flow.to, (uint64_t)flow.count, (uint64_t)flow.bytes,
        (uint64_t)transfer->pid_serial << 32 | transfer->pid_number};
    bl_track_writer_append(writer, bl_node_track(stream, source),
                           (BlSpan){transfer->time_ns, transfer->time_ns}, values);
  }
}

static void store_span_names(BlDatabase *database, const BlLog *log) {
  g_autoptr(GHashTable) labels = g_hash_table_new(NULL, NULL);
  for (guint i = 0; i < log->spans->len; i++) {
    BlLogSpan *span = &g_array_index(log->spans, BlLogSpan, i);
    if (!g_hash_table_contains(labels, span->name))
      g_hash_table_insert(labels, (gpointer)span->name,
                          GUINT_TO_POINTER(bl_catalog_add_label(database, span->name)));
    span->label = GPOINTER_TO_UINT(g_hash_table_lookup(labels, span->name));
  }
}

static void store_spans(BlTrackWriter *writer, uint32_t source, const BlLog *log) {
  for (guint i = 0; i < log->spans->len; i++) {
    const BlLogSpan *span = &g_array_index(log->spans, BlLogSpan, i);
    const uint64_t values[BL_SPANS_COLUMNS] = {[BL_SPANS_LENGTH] = (uint64_t)span->length_ns,
                                               [BL_SPANS_NAME] = span->label,
                                               [BL_SPANS_ID] = span->id,
                                               [BL_SPANS_PARENT] = span->parent,
                                               [BL_SPANS_OUTCOME] =
                                                   span->has_failed ? BL_OUTCOME_ERROR : BL_OUTCOME_OK};
    bl_track_writer_append(writer, bl_node_track(&bl_spans_stream, source),
                           (BlSpan){span->time_ns, span->time_ns}, values);
  }
}

static int compare_names(gconstpointer a, gconstpointer b) {
  return strverscmp(*(char *const *)a, *(char *const *)b);
}

static bool add_log(BlTrackWriter *writer, BlRecording *recording, BlLog *log, GHashTable *traffic,
                    GArray *changes, GError **error) {
  uint32_t id = bl_recording_count_sources(recording);
  g_autofree uint32_t *node_ids = g_new(uint32_t, log->names->len + 1);
  bool has_room =
      recording->logs->len < BL_MAX_NODES && recording->series->len + log->series->len <= BL_MAX_SERIES;
  /* So that node2 comes before node10, whichever spoke first. */
  g_autoptr(GPtrArray) sorted = g_ptr_array_copy(log->names, NULL, NULL);
  g_ptr_array_set_free_func(sorted, NULL);
  g_ptr_array_sort(sorted, compare_names);
  for (guint i = 0; i < sorted->len; i++)
    bl_recording_add_node(recording, sorted->pdata[i]);
  for (guint i = 0; i < log->names->len; i++)
    has_room &= (node_ids[i] = bl_recording_add_node(recording, log->names->pdata[i])) != BL_NO_NODE;
  if (!has_room)
    return bl_fail(error, BL_ERROR_INPUT,
                   "%s cannot be added: a recording holds %d series, %d logs and %d nodes.", log->source.name,
                   BL_MAX_SERIES, BL_MAX_NODES, BL_MAX_NODES);
  bl_log_settle(log);
  BlNode source = log->source;
  source.name = g_strdup(source.name);
  if (source.clock == BL_CLOCK_WALL && !(source.contents & BL_HAS_NODE_CLOCK))
    place_dated_log(recording, &source);
  /* A node's last samples hold for as long as it was recorded. */
  const BlNode *node = find_own_node(recording, &source);
  if (node && source.duration_ns != BL_UNKNOWN)
    source.duration_ns = MAX(node->origin_ns + node->duration_ns - source.origin_ns, log->last_ns + 1);
  g_array_append_val(recording->logs, source);
  recording->records += log->records;
  for (guint i = 0; i < log->series->len; i++)
    store_series(writer, recording, id, log->series->pdata[i]);
  store_transfers(writer, id, log, node_ids, traffic);
  store_spans(writer, id, log);
  for (guint i = 0; i < log->changes->len; i++) {
    BlGroupChange change = g_array_index(log->changes, BlGroupChange, i);
    change.source = id;
    change.node_id = change.node_id == BL_NO_NODE ? BL_NO_NODE : node_ids[change.node_id];
    g_array_append_val(changes, change);
  }
  return true;
}

static BlNode *find_source(const BlRecording *recording, const char *name) {
  uint32_t node_id = bl_recording_find_node(recording, name);
  if (node_id < recording->nodes->len)
    return bl_recording_node(recording, node_id);
  for (uint32_t id = recording->nodes->len; id < bl_recording_count_sources(recording); id++)
    if (g_str_equal(bl_recording_source(recording, id)->name, name))
      return bl_recording_source(recording, id);
  /* Two runs of one node share a name. */
  guint64 number = 0;
  return *name == '#' && g_ascii_string_to_unsigned(name + 1, 10, 1, bl_recording_count_sources(recording),
                                                    &number, NULL)
             ? bl_recording_source(recording, (uint32_t)number - 1)
             : NULL;
}

static bool give_offset(BlRecording *recording, const char *asked, GError **error) {
  g_autofree char *name = g_utf8_make_valid(asked, -1);
  char *time = strrchr(name, '=');
  if (!time)
    return bl_fail(error, BL_ERROR_USAGE,
                   "Give a clock offset as NODE=TIME, such as b@host=-1.5s, or NODE=auto.");
  *time++ = '\0';
  BlNode *source = find_source(recording, g_strstrip(name));
  if (!source)
    return bl_fail(error, BL_ERROR_INPUT, "%s has no recorded node or log “%s”.", recording->title, name);
  source->is_offset_given = g_ascii_strcasecmp(g_strstrip(time), "auto") != 0;
  source->clock_offset_ns = source->estimate_ns;
  return !source->is_offset_given || bl_parse_offset(time, &source->clock_offset_ns, error);
}

static void move_logs_with_their_nodes(BlRecording *recording) {
  for (uint32_t id = recording->nodes->len; id < bl_recording_count_sources(recording); id++) {
    BlNode *log = bl_recording_source(recording, id);
    const BlNode *node = find_own_node(recording, log);
    if (node && !log->is_offset_given)
      log->clock_offset_ns = log->estimate_ns = node->clock_offset_ns;
  }
}

bool bl_amend(BlDatabase *database, BlRecording *recording, BlAmendment amendment, GCancellable *cancellable,
              GError **error) {
  bl_database_execute(database, "BEGIN");
  g_autoptr(GHashTable) traffic = bl_flow_table_new();
  g_autoptr(GArray) changes = g_array_new(FALSE, FALSE, sizeof(BlGroupChange));
  for (guint i = 0; i < amendment.logs->len; i++)
    store_span_names(database, amendment.logs->pdata[i]);
  g_autoptr(BlTrackWriter) writer = bl_track_writer_new(database, OPEN_TRACK_BYTES);
  for (guint i = 0; i < amendment.logs->len; i++)
    if (!add_log(writer, recording, amendment.logs->pdata[i], traffic, changes, error))
      return false;
  /* Until now the database has belonged to the writer's thread. */
  if (!bl_track_writer_finish(writer, NULL, cancellable, error))
    return false;
  for (guint i = 0; i < amendment.logs->len; i++)
    bl_top_write(database, bl_recording_count_sources(recording) - amendment.logs->len + i,
                 ((BlLog *)amendment.logs->pdata[i])->top);
  for (const char *const *asked = amendment.offsets; asked && *asked; asked++)
    if (!give_offset(recording, *asked, error))
      return false;
  move_logs_with_their_nodes(recording);
  if (!bl_recording_place_nodes(recording))
    return bl_fail(error, BL_ERROR_INPUT, "The clocks of %s are too far apart for one time axis.",
                   recording->title);
  bl_cluster_write_traffic(database, traffic);
  bl_cluster_write_group_changes(database, changes);
  bl_catalog_update_recording(database, recording);
  bl_database_commit(database);
  return bl_database_check(database, error);
}
