#include "core/store/catalog/cluster.h"

#include "core/base/limits.h"
#include "core/store/catalog/catalog.h"
#include "core/store/reader-private.h"
#include "resources/schema-resource.h"

void bl_cluster_create(BlDatabase *database) {
  g_autoptr(GBytes) schema =
      g_resource_lookup_data(bl_schema_get_resource(), "/org/beamline/Beamline/cluster.sql", 0, NULL);
  bl_database_execute(database, g_bytes_get_data(schema, NULL));
}

static void write_facts(BlDatabase *database, uint32_t id, const BlVmFacts *facts) {
  sqlite3_stmt *insert =
      BL_QUERY(database,
               "INSERT OR REPLACE INTO vms (node, processors, cores, threads, otp_release, recorder, host, "
               "program, slogan) "
               "VALUES (?, nullif(?, 0), nullif(?, 0), nullif(?, 0), ?, ?, ?, ?, ?)",
               id, facts->topology.processors, facts->topology.cores, facts->topology.threads);
  bl_bind_text(insert, 5, facts->otp_release);
  bl_bind_text(insert, 6, facts->recorder);
  bl_bind_text(insert, 7, facts->host);
  bl_bind_text(insert, 8, facts->program);
  bl_bind_text(insert, 9, facts->slogan);
  bl_database_step(database, insert);
}

static void write_source(BlDatabase *database, uint32_t id, const BlNode *source, bool is_log) {
  sqlite3_stmt *insert =
      BL_QUERY(database,
               "INSERT OR REPLACE INTO clocks (source, estimate_ns, error_ns, is_given, fit) "
               "VALUES (?, ?, nullif(?, -1), ?, ?)",
               id, source->estimate_ns, source->error_ns, source->is_offset_given);
  bl_bind_text(insert, 5, bl_fit_names[source->fit]);
  bl_database_step(database, insert);
  if (source->facts.recorder)
    write_facts(database, id, &source->facts);
  if (!is_log) {
    bl_database_step(database, BL_QUERY(database, "UPDATE nodes SET clock_offset_ns = ? WHERE id = ?",
                                        source->clock_offset_ns, id));
    return;
  }
  insert = BL_QUERY(
      database,
      "INSERT OR REPLACE INTO logs (id, origin_ns, clock_offset_ns, duration_ns, schedulers, "
      "contents, interval_ns, name, clock) VALUES (?, ?, ?, nullif(?, -1), nullif(?, 0), ?, ?, ?, ?)",
      id, source->origin_ns, source->clock_offset_ns, source->duration_ns, source->schedulers,
      source->contents, source->interval_ns);
  bl_bind_text(insert, 8, source->name);
  bl_bind_text(insert, 9, bl_clock_names[source->clock]);
  bl_database_step(database, insert);
}

void bl_cluster_write_recording(BlDatabase *database, const BlRecording *recording) {
  for (uint32_t id = 0; id < bl_recording_count_sources(recording); id++)
    write_source(database, id, bl_recording_source(recording, id), id >= recording->nodes->len);
  for (uint32_t node_id = recording->nodes->len; node_id < bl_recording_count_all_nodes(recording);
       node_id++) {
    sqlite3_stmt *insert = BL_QUERY(database, "INSERT OR REPLACE INTO other_nodes VALUES (?, ?)", node_id);
    bl_bind_text(insert, 2, bl_recording_node_name(recording, node_id));
    bl_database_step(database, insert);
  }
  for (guint i = 0; i < recording->series->len; i++) {
    const BlSeries *series = &g_array_index(recording->series, BlSeries, i);
    sqlite3_stmt *insert = BL_QUERY(
        database,
        "INSERT OR REPLACE INTO series (id, source, name, unit, metric, subject) VALUES (?, ?, ?, ?, ?, ?)",
        i, series->source);
    bl_bind_text(insert, 3, series->name);
    bl_bind_text(insert, 4, series->unit);
    bl_bind_text(insert, 5, bl_metrics[series->metric].id);
    bl_bind_text(insert, 6, series->subject);
    bl_database_step(database, insert);
  }
}

void bl_cluster_write_traffic(BlDatabase *database, GHashTable *flows) {
  g_autoptr(GArray) sorted = bl_flow_table_dup_sorted(flows);
  for (guint i = 0; i < sorted->len; i++) {
    const BlFlow *flow = &g_array_index(sorted, BlFlow, i);
    bl_database_step(database, BL_QUERY(database, "INSERT INTO traffic VALUES (?, ?, ?, ?)", flow->from,
                                        flow->to, flow->count, flow->bytes));
  }
}

void bl_cluster_write_group_changes(BlDatabase *database, const GArray *changes) {
  for (guint i = 0; i < changes->len; i++) {
    const BlGroupChange *change = &g_array_index(changes, BlGroupChange, i);
    sqlite3_stmt *insert =
        BL_QUERY(database,
                 "INSERT INTO group_changes (source, time_ns, site, joins, name) "
                 "VALUES (?, nullif(?, -1), nullif(?, -1), ?, ?)",
                 change->source, change->time_ns,
                 change->node_id == BL_NO_NODE ? BL_UNKNOWN : change->node_id, change->joins);
    bl_bind_text(insert, 5, change->group);
    bl_database_step(database, insert);
  }
}

static void read_logs(BlDatabase *database, BlRecording *recording) {
  sqlite3_stmt *row = BL_QUERY(database,
                               "SELECT name, clock, origin_ns, clock_offset_ns, duration_ns, schedulers, "
                               "contents, interval_ns FROM logs ORDER BY id LIMIT ?",
                               BL_MAX_NODES);
  while (bl_database_step(database, row)) {
    BlNode log = bl_catalog_read_source(database, row);
    log.interval_ns = bl_column_bounded(database, row, 7, BL_TIME_MAX / 4);
    g_array_append_val(recording->logs, log);
  }
}

static uint32_t read_source_id(BlDatabase *database, sqlite3_stmt *row, const BlRecording *recording) {
  return (uint32_t)bl_column_bounded(database, row, 0, (int64_t)bl_recording_count_sources(recording) - 1);
}

static void read_clocks(BlDatabase *database, BlRecording *recording) {
  sqlite3_stmt *row = bl_database_prepare(
      database, "SELECT source, fit, estimate_ns, error_ns, is_given FROM clocks", NULL, 0);
  while (bl_recording_count_sources(recording) > 0 && bl_database_step(database, row)) {
    BlNode *source = bl_recording_source(recording, read_source_id(database, row, recording));
    source->fit = bl_column_choice(database, row, 1, bl_fit_names, BL_N_FITS);
    source->estimate_ns = sqlite3_column_int64(row, 2);
    source->error_ns = bl_column_figure(database, row, 3);
    source->is_offset_given = sqlite3_column_int(row, 4);
  }
}

static void read_facts(BlDatabase *database, BlRecording *recording) {
  sqlite3_stmt *row = bl_database_prepare(
      database,
      "SELECT node, otp_release, recorder, processors, cores, threads, host, program, slogan FROM vms", NULL,
      0);
  while (bl_recording_count_sources(recording) > 0 && bl_database_step(database, row)) {
    uint32_t sizes[3];
    for (int i = 0; i < 3; i++)
      sizes[i] = (uint32_t)bl_column_bounded(database, row, 3 + i, BL_MAX_SCHEDULERS);
    bl_recording_source(recording, read_source_id(database, row, recording))->facts = (BlVmFacts){
        g_intern_string(bl_column_required_text(database, row, 1)),
        g_intern_string(bl_column_required_text(database, row, 2)),
        sizes[0] && sizes[1] && sizes[2] ? (BlTopology){sizes[0], sizes[1], sizes[2]} : (BlTopology){0},
        g_intern_string(bl_column_text(database, row, 6)),
        g_intern_string(bl_column_text(database, row, 7)),
        g_intern_string(bl_column_text(database, row, 8))};
  }
}

void bl_cluster_read_recording(BlDatabase *database, BlRecording *recording) {
  read_logs(database, recording);
  read_clocks(database, recording);
  read_facts(database, recording);
  sqlite3_stmt *row = BL_QUERY(database, "SELECT name FROM other_nodes ORDER BY id LIMIT ?", BL_MAX_NODES);
  while (bl_database_step(database, row))
    g_ptr_array_add(recording->other_nodes, g_strdup(bl_column_required_text(database, row, 0)));
  row = BL_QUERY(database,
                 "SELECT source, name, unit, metric, ifnull(subject, '') FROM series ORDER BY id LIMIT ?",
                 BL_MAX_SERIES);
  while (bl_database_step(database, row)) {
    BlSeries series = {.source = read_source_id(database, row, recording),
                       .name = g_strdup(bl_column_required_text(database, row, 1)),
                       .unit = g_strdup(bl_column_required_text(database, row, 2)),
                       .owner = recording->series->len,
                       .metric = bl_metric_with_id(bl_column_text(database, row, 3)),
                       .subject = g_strdup(bl_column_required_text(database, row, 4))};
    g_array_append_val(recording->series, series);
  }
}

static uint32_t read_node(BlReader *reader, sqlite3_stmt *row, int column) {
  int64_t node_ids = bl_recording_count_all_nodes(bl_reader_get_recording(reader));
  return (uint32_t)bl_column_bounded(reader->database, row, column, node_ids - 1);
}

GArray *bl_reader_dup_traffic(BlReader *reader) {
  BlDatabase *database = reader->database;
  g_autoptr(GHashTable) flows = bl_flow_table_new();
  sqlite3_stmt *row =
      bl_database_prepare(reader->database, "SELECT from_site, to_site, count, bytes FROM traffic", NULL, 0);
  while (bl_database_step(database, row)) {
    BlFlow flow = {read_node(reader, row, 0), read_node(reader, row, 1),
                   bl_column_bounded(database, row, 2, BL_TIME_MAX),
                   bl_column_bounded(database, row, 3, BL_TIME_MAX)};
    if (!database->error)
      bl_flow_table_add(flows, flow);
  }
  return bl_flow_table_dup_sorted(flows);
}

static int compare_changes(gconstpointer a, gconstpointer b) {
  return BL_COMPARE(((const BlGroupChange *)a)->time_ns, ((const BlGroupChange *)b)->time_ns);
}

GArray *bl_reader_dup_group_changes(BlReader *reader) {
  BlDatabase *database = reader->database;
  const BlRecording *recording = bl_reader_get_recording(reader);
  GArray *changes = g_array_new(FALSE, FALSE, sizeof(BlGroupChange));
  sqlite3_stmt *row = bl_database_prepare(
      reader->database, "SELECT source, time_ns, name, site, joins FROM group_changes ORDER BY rowid", NULL,
      0);
  while (row && changes->len < BL_MAX_GROUP_CHANGES && bl_database_step(database, row)) {
    BlGroupChange change = {.source = read_source_id(database, row, recording),
                            .node_id = sqlite3_column_type(row, 3) == SQLITE_NULL ? BL_NO_NODE
                                                                                  : read_node(reader, row, 3),
                            .time_ns = bl_column_figure(database, row, 1),
                            .group = g_intern_string(bl_column_required_text(database, row, 2)),
                            .joins = sqlite3_column_int(row, 4)};
    if (change.time_ns != BL_UNKNOWN)
      change.time_ns =
          MIN(change.time_ns + bl_recording_source(recording, change.source)->shift_ns, BL_TIME_MAX);
    if (!database->error)
      g_array_append_val(changes, change);
  }
  g_array_sort(changes, compare_changes);
  return changes;
}
