#include "core/load/migration.h"

#include "core/ingest/ingest.h"
#include "core/ingest/sorter.h"
#include "core/ingest/state-tracker.h"
#include "core/load/stored-events.h"
#include "core/store/roster.h"

enum { EVENTS_AT_ONCE = 4096 };

typedef struct {
  BlRecording *recording; /* the copy's */
  BlRoster *roster;
  BlMember *members;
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
  for (uint32_t id = 1; id < migration->roster->limit && bl_reader_is_ok(reader); id++) {
    const BlActor *actor = &migration->roster->actors[id];
    int64_t shift_ns = bl_recording_node(migration->recording, actor->node)->shift_ns;
    migration->node = actor->node;
    migration->members[id] =
        (BlMember){.node = actor->node,
                   .is_port = actor->is_port,
                   .end_ns = actor->end_ns == BL_UNKNOWN ? BL_UNKNOWN : actor->end_ns - shift_ns};
    if (is_timed(migration, actor->node) &&
        !bl_stored_events_read(reader, actor, &migration->members[id], sort_events, migration))
      return false;
  }
  return bl_reader_check(reader, migration->error) && bl_sorter_finish(migration->sorter, migration->error);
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

/* A node's actors have neighbouring ids. */
static bool track_node(Migration *migration, uint32_t node_id, uint32_t first_id, uint32_t count) {
  BlNode *node = bl_recording_node(migration->recording, node_id);
  g_autoptr(BlLoadTracker) load = bl_load_tracker_new(migration->writer, node_id, node);
  g_autoptr(BlStateTracker) states = bl_state_tracker_new((BlStateContext){
      migration->members, first_id, count, node_id, node, migration->writer, load, migration->names, true});
  g_autoptr(GArray) sources = g_array_append_val(g_array_new(FALSE, FALSE, sizeof node_id), node_id);
  g_autoptr(BlMerge) merge = bl_sorter_merge(migration->sorter, sources, BL_CLOCK_WALL);
  g_autofree BlEvent *events = g_new(BlEvent, EVENTS_AT_ONCE);
  for (size_t read = 1; read > 0;) {
    if (!bl_merge_read(merge, events, EVENTS_AT_ONCE, &read, migration->error))
      return false;
    for (BlEvent *event = events; event < events + read; event++) {
      event->time_ns = CLAMP(event->time_ns, 0, node->duration_ns);
      /* Its delay has been worked out across two clocks, so it dates nothing. */
      if (event->peer && migration->members[event->peer].node != node_id)
        event->schedulers = BL_FROM_NODE;
      if (!event->subject)
        bl_load_tracker_set_awake(load, event->time_ns, event->scheduler, event->kind == BL_EVENT_ACTIVE);
      else if (event->subject - first_id < count)
        bl_state_tracker_track(states, event);
    }
  }
  bl_state_tracker_finish(states);
  bl_load_tracker_finish(load);
  return true;
}

static bool track_nodes(Migration *migration, GCancellable *cancellable) {
  uint32_t end_id = 1;
  for (uint32_t node = 0; node < migration->recording->nodes->len; node++) {
    uint32_t first_id = end_id;
    while (end_id < migration->roster->limit && migration->members[end_id].node == node)
      end_id++;
    if (is_timed(migration, node) && !track_node(migration, node, first_id, end_id - first_id))
      return false;
  }
  return bl_track_writer_finish(migration->writer, NULL, cancellable, migration->error);
}

static void update_figures(const Migration *migration, BlDatabase *database) {
  for (uint32_t id = 1; id < migration->roster->limit; id++) {
    const BlActor *actor = &migration->roster->actors[id];
    const BlMember *member = &migration->members[id];
    const uint64_t *totals =
        bl_track_writer_get_totals(migration->writer, bl_actor_track(actor, BL_STREAM_STATES))->of;
    if (member->has_runnable && !member->seen.has_profile)
      bl_database_step(database,
                       BL_QUERY(database,
                                "UPDATE processes SET runnable_inferred = ?, runnable_ns = ?, "
                                "active_ns = ?, waiting_ns = ? WHERE id = ?",
                                member->is_runnable_inferred, (int64_t)totals[BL_FIGURE_RUNNABLE_NS],
                                (int64_t)totals[BL_FIGURE_ACTIVE_NS], (int64_t)totals[BL_FIGURE_WAITING_NS],
                                id));
  }
  for (uint32_t id = 0; id < migration->recording->nodes->len; id++)
    bl_database_step(database, BL_QUERY(database, "UPDATE nodes SET contents = ? WHERE id = ?",
                                        bl_recording_node(migration->recording, id)->contents, id));
}

static bool rewrite(Migration *migration, const BlStagedFile *file, const char *name,
                    GCancellable *cancellable) {
  g_autoptr(BlDatabase) database = bl_database_open(file->path, name, true);
  bl_database_execute(database, "BEGIN; PRAGMA user_version = " G_STRINGIFY(BL_FORMAT_VERSION));
  read_names(database, "SELECT id, name FROM functions", migration->names, bl_known_names_see_function);
  read_names(database, "SELECT * FROM labels", migration->names, bl_known_names_see_label);
  bl_database_step(database, BL_QUERY(database,
                                      "DELETE FROM chunks WHERE stream IN (?, ?, ?) AND node IN "
                                      "(SELECT id FROM nodes WHERE duration_ns IS NOT NULL)",
                                      BL_STREAM_STATES, BL_STREAM_SCHEDULER, BL_STREAM_LOAD));
  bl_database_execute(database, "DELETE FROM packs WHERE id NOT IN (SELECT pack FROM chunks)");
  g_autoptr(BlTrackWriter) writer = migration->writer =
      bl_track_writer_new(database, BL_INGEST_BUDGET.open_track_bytes);
  if (!track_nodes(migration, cancellable))
    return false;
  update_figures(migration, database);
  bl_database_commit(database);
  return bl_database_check(database, migration->error);
}

bool bl_migrate(BlWorkspace *old, const char *target, GCancellable *cancellable, GError **error) {
  g_autofree char *folder = g_path_get_dirname(target);
  g_autoptr(BlStagedFile) file = bl_staged_file_new(target, error);
  g_autoptr(BlSorter) sorter = file ? bl_sorter_new(folder, BL_INGEST_BUDGET.run_events, error) : NULL;
  g_autoptr(BlRecording) recording = sorter ? bl_workspace_copy(old, file, cancellable, error) : NULL;
  if (!recording)
    return false;
  file->is_database = true;
  g_autoptr(BlReader) reader = bl_workspace_borrow(old, cancellable);
  g_autoptr(BlRoster) roster = bl_roster_load(reader);
  g_autofree BlMember *members = g_new0(BlMember, roster->limit);
  g_autoptr(BlKnownNames) names = bl_known_names_new();
  Migration migration = {recording, roster, members, sorter, names, .error = error};
  return read_schedulers(&migration, reader) && read_events(&migration, reader) &&
         rewrite(&migration, file, bl_workspace_get_home(old), cancellable) &&
         bl_staged_file_commit(file, error);
}
