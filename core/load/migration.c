#include "core/load/migration.h"

#include "core/features/messages/streams.h"
#include "core/features/scheduling/streams.h"
#include "core/features/scheduling/tracking/state-tracker.h"
#include "core/ingest/ingest.h"
#include "core/ingest/sort/sorter.h"
#include "core/load/stored-events.h"
#include "core/store/catalog/actor-list.h"

enum { OLD_FORMAT = 3, EVENTS_AT_ONCE = 4096 };

typedef struct {
  BlRecording *recording; /* the copy's */
  BlActorList *actor_list;
  BlActorTable *actor_table;
  BlSorter *sorter;
  BlKnownNames *names;
  BlTrackWriter *writer;
  uint32_t node; /* that is being read */
  GError **error;
} Migration;

static bool sort_events(const BlEvent *events, size_t count, gpointer data) {
  Migration *migration = data;
  return count == 0 || bl_sorter_push(migration->sorter, migration->node, events, count, migration->error);
}

static bool is_timed(const Migration *migration, uint32_t node) {
  return bl_recording_node(migration->recording, node)->duration_ns != BL_UNKNOWN;
}

static bool read_events(Migration *migration, BlReader *reader) {
  for (uint32_t id = 1; id < migration->actor_list->limit && bl_reader_is_ok(reader); id++) {
    const BlActor *actor = &migration->actor_list->actors[id];
    int64_t shift_ns = bl_recording_node(migration->recording, actor->node)->shift_ns;
    migration->node = actor->node;
    bl_actor_table_add(
        migration->actor_table,
        (BlActorEntry){.node = actor->node,
                       .is_port = actor->is_port,
                       .end_ns = actor->end_ns == BL_UNKNOWN ? BL_UNKNOWN : actor->end_ns - shift_ns});
    if (is_timed(migration, actor->node) &&
        !bl_stored_events_read(reader, actor, &migration->actor_table->members[id], sort_events, migration))
      return false;
  }
  return bl_reader_check(reader, migration->error) && bl_sorter_flush(migration->sorter, migration->error);
}

typedef struct {
  Migration *migration;
  uint16_t scheduler;
} Awake;

static bool sort_awake(const BlRow *row, gpointer data) {
  const Awake *awake = data;
  Migration *migration = awake->migration;
  BlEvent event = {row->span.from_ns - bl_recording_node(migration->recording, migration->node)->shift_ns,
                   .scheduler = awake->scheduler,
                   .kind = row->values[BL_SCHEDULER_IS_AWAKE] ? BL_EVENT_ACTIVE : BL_EVENT_INACTIVE};
  return sort_events(&event, 1, migration);
}

static bool read_schedulers(Migration *migration, BlReader *reader) {
  for (migration->node = 0; migration->node < migration->recording->nodes->len; migration->node++) {
    const BlNode *node = bl_recording_node(migration->recording, migration->node);
    for (uint32_t number = 1; node->contents & BL_HAS_SCHEDULER_PROFILE && number <= node->schedulers;
         number++)
      if (!bl_track_visit(reader, bl_scheduler_track(migration->node, number), BL_SPAN_ALL, sort_awake,
                          &(Awake){migration, (uint16_t)number}))
        return false;
  }
  return true;
}

static void read_names(BlDatabase *database, const char *sql, BlKnownNames *names,
                       void (*see)(BlKnownNames *, uint32_t, const char *)) {
  sqlite3_stmt *row = bl_database_prepare(database, sql, NULL, 0);
  while (bl_database_step(database, row))
    see(names, (uint32_t)bl_column_bounded(database, row, 0, INT32_MAX),
        bl_column_required_text(database, row, 1));
}

static bool track_node(Migration *migration, uint32_t node_id) {
  BlNode *node = bl_recording_node(migration->recording, node_id);
  g_autoptr(BlLoadTracker) load = bl_load_tracker_new(migration->writer, node_id, node);
  g_autoptr(BlStateTracker) states =
      bl_state_tracker_new((BlStateContext){migration->actor_table, node_id, node, migration->writer, load,
                                            migration->names, .is_whole = true, .is_traced_to_end = true});
  g_autoptr(BlMerge) merge = bl_sorter_merge_source(migration->sorter, node_id, BL_CLOCK_WALL, BL_ANY_TIME);
  g_autofree BlEvent *events = g_new(BlEvent, EVENTS_AT_ONCE);
  bl_state_tracker_update(states);
  for (size_t read = 1; read > 0;) {
    if (!bl_merge_read(merge, events, EVENTS_AT_ONCE, &read, migration->error))
      return false;
    for (BlEvent *event = events; event < events + read; event++)
      event->time_ns = CLAMP(event->time_ns, 0, node->duration_ns);
    bl_state_tracker_track(states, events, read);
  }
  bl_state_tracker_finish(states);
  bl_load_tracker_finish(load);
  return true;
}

static bool track_nodes(Migration *migration, GCancellable *cancellable) {
  for (uint32_t node = 0; node < migration->recording->nodes->len; node++)
    if (is_timed(migration, node) && !track_node(migration, node))
      return false;
  return bl_track_writer_finish(migration->writer, NULL, cancellable, migration->error);
}

static void update_figures(const Migration *migration, BlDatabase *database) {
  for (uint32_t id = 1; id < migration->actor_list->limit; id++) {
    BlActor actor = {.id = id};
    const BlActorEntry *member = &migration->actor_table->members[id];
    bl_track_writer_add_figures(migration->writer, &actor);
    if (member->has_runnable && !member->seen.has_profile)
      bl_database_step(database,
                       BL_QUERY(database,
                                "UPDATE processes SET runnable_inferred = ?, runnable_ns = ?, "
                                "active_ns = ?, waiting_ns = ? WHERE id = ?",
                                member->is_runnable_inferred, actor.figures.of[BL_FIGURE_RUNNABLE_NS],
                                actor.figures.of[BL_FIGURE_ACTIVE_NS], actor.figures.of[BL_FIGURE_WAITING_NS],
                                id));
  }
  for (uint32_t id = 0; id < migration->recording->nodes->len; id++)
    bl_database_step(database, BL_QUERY(database, "UPDATE nodes SET contents = ? WHERE id = ?",
                                        bl_recording_node(migration->recording, id)->contents, id));
}

static bool rewrite(Migration *migration, const BlStagedFile *file, const char *name,
                    GCancellable *cancellable) {
  g_autoptr(BlDatabase) database = bl_database_open(file->path, name, true);
  bl_database_execute(database, "BEGIN");
  read_names(database, "SELECT id, name FROM functions", migration->names, bl_known_names_see_function);
  read_names(database, "SELECT * FROM labels", migration->names, bl_known_names_see_label);
  bl_database_step(database, BL_QUERY(database,
                                      "DELETE FROM chunks WHERE stream IN (?, ?, ?) AND node IN "
                                      "(SELECT id FROM nodes WHERE duration_ns IS NOT NULL)",
                                      bl_states_stream.id, bl_scheduler_stream.id, bl_load_stream.id));
  bl_database_execute(database, "DELETE FROM packs WHERE id NOT IN (SELECT pack FROM chunks)");
  g_autoptr(BlTrackWriter) writer = migration->writer =
      bl_track_writer_new(database, BL_INGEST_BUDGET.open_track_bytes);
  if (!track_nodes(migration, cancellable))
    return false;
  update_figures(migration, database);
  bl_database_commit(database);
  return bl_database_check(database, migration->error);
}

/* The titles that format 3 has, with * for the subject. */
static const struct {
  const char *title;
  BlMetric metric;
} old_titles[] = {
    {"Run queues", BL_METRIC_RUN_QUEUES},
    {"Run queue of dirty CPU", BL_METRIC_DIRTY_CPU_QUEUE},
    {"Run queue of dirty I/O", BL_METRIC_DIRTY_IO_QUEUE},
    {"Run queue *", BL_METRIC_RUN_QUEUE},
    {"Schedulers online", BL_METRIC_SCHEDULERS_ONLINE},
    {"Schedulers busy", BL_METRIC_SCHEDULERS_BUSY},
    {"Dirty CPU schedulers busy", BL_METRIC_DIRTY_CPU_BUSY},
    {"Dirty I/O schedulers busy", BL_METRIC_DIRTY_IO_BUSY},
    {"Scheduler * busy", BL_METRIC_SCHEDULER_BUSY},
    {"CPU time got", BL_METRIC_CPU_TIME},
    {"Microstate: *", BL_METRIC_MICROSTATE},
    {"Processes", BL_METRIC_PROCESSES},
    {"Ports", BL_METRIC_PORTS},
    {"Memory: *", BL_METRIC_MEMORY},
    {"Mailbox of *", BL_METRIC_MAILBOX},
    {"Memory of *", BL_METRIC_PROCESS_MEMORY},
    {"Table *", BL_METRIC_TABLE_MEMORY},
    {"Distribution buffer limit", BL_METRIC_DISTRIBUTION_LIMIT},
    {"Distribution queue to *", BL_METRIC_DISTRIBUTION_QUEUE},
};

static bool upgrade_tables(const char *path, const BlStagedFile *file, GCancellable *cancellable,
                           GError **error) {
  g_autoptr(BlDatabase) old = bl_database_open(path, path, false);
  g_autoptr(BlDatabase) copy = bl_database_open(file->path, path, true);
  if (!bl_database_copy(old, copy, cancellable, error))
    return false;
  bl_database_execute(copy, "PRAGMA user_version = " G_STRINGIFY(BL_FORMAT_VERSION));
  bl_database_execute(copy, "ALTER TABLE vms ADD host TEXT; ALTER TABLE vms ADD program TEXT; "
                            "ALTER TABLE vms ADD slogan TEXT; "
                            "ALTER TABLE series ADD metric TEXT; ALTER TABLE series ADD subject TEXT; "
                            "UPDATE series SET metric = 'run_queue', subject = run_queue WHERE run_queue; "
                            "UPDATE series SET metric = 'mailbox' WHERE name GLOB '*message_queue_len*'");
  for (size_t i = 0; i < G_N_ELEMENTS(old_titles); i++) {
    const char *title = old_titles[i].title;
    int64_t before = (int64_t)strcspn(title, "*");
    sqlite3_stmt *update =
        BL_QUERY(copy,
                 "UPDATE series SET subject = substr(name, ?1 + 1, length(name) - ?2), metric = ?3 "
                 "WHERE metric IS NULL AND name GLOB ?4",
                 before, (int64_t)strlen(title) - (title[before] != '\0'));
    bl_bind_text(update, 3, bl_metrics[old_titles[i].metric].id);
    bl_bind_text(update, 4, title);
    bl_database_step(copy, update);
  }
  return bl_database_check(copy, error);
}

static bool track_again(BlWorkspace *old, const char *name, const char *target, GCancellable *cancellable,
                        GError **error) {
  g_autofree char *folder = g_path_get_dirname(target);
  g_autoptr(BlStagedFile) file = bl_staged_file_new(target, error);
  g_autoptr(BlSorter) sorter = file ? bl_sorter_new(folder, BL_INGEST_BUDGET.run_events, error) : NULL;
  g_autoptr(BlRecording) recording = sorter ? bl_workspace_copy(old, file, cancellable, error) : NULL;
  if (!recording)
    return false;
  file->is_database = true;
  g_autoptr(BlReader) reader = bl_workspace_borrow(old, cancellable);
  g_autoptr(BlActorList) actor_list = bl_actor_list_load(reader);
  g_autoptr(BlActorTable) actor_table = bl_actor_table_new(NULL, recording->nodes->len);
  g_autoptr(BlKnownNames) names = bl_known_names_new();
  Migration migration = {recording, actor_list, actor_table, sorter, names, .error = error};
  return read_schedulers(&migration, reader) && read_events(&migration, reader) &&
         rewrite(&migration, file, name, cancellable) && bl_staged_file_commit(file, error);
}

bool bl_migration_is_needed(const char *path) {
  return bl_workspace_read_format(path) == OLD_FORMAT;
}

bool bl_migrate(const char *path, const char *target, GCancellable *cancellable, GError **error) {
  g_autoptr(BlStagedFile) upgraded = bl_staged_file_new(target, error);
  g_autoptr(BlWorkspace) old = upgraded && upgrade_tables(path, upgraded, cancellable, error)
                                   ? bl_workspace_open_copy(upgraded->path, path, error)
                                   : NULL;
  if (old)
    bl_workspace_set_home(old, path);
  return old && track_again(old, path, target, cancellable, error);
}
