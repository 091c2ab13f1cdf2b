#include "core/store/catalog/catalog.h"

#include "core/base/limits.h"
#include "core/base/warnings.h"
#include "core/store/catalog/cluster.h"
#include "resources/schema-resource.h"

/* Few enough that those of all nodes can be added up. */
#define MOST_MESSAGES (INT64_C(1) << 40)

/* Columns of `processes` and `ports`. */
enum {
  ID,
  NODE,
  PID,
  NAME,
  LABEL,
  ENTRY,
  BEHAVIOUR,
  PARENT,
  PARENT_PID,
  PARENT_NODE,
  EXIT_REASON,
  START_NS,
  END_NS,
  RUNNABLE_INFERRED,
  FIGURES,
};
#define ACTOR_VALUES "VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)"

static const struct {
  int column;
  size_t member;
} actor_texts[] = {
    {PID, offsetof(BlActor, pid)},
    {NAME, offsetof(BlActor, name)},
    {LABEL, offsetof(BlActor, label)},
    {ENTRY, offsetof(BlActor, entry)},
    {BEHAVIOUR, offsetof(BlActor, behaviour)},
    {PARENT_PID, offsetof(BlActor, parent_pid)},
    {PARENT_NODE, offsetof(BlActor, parent_node)},
    {EXIT_REASON, offsetof(BlActor, exit_reason)},
};

void bl_catalog_create(BlDatabase *database) {
  g_autoptr(GBytes) schema =
      g_resource_lookup_data(bl_schema_get_resource(), "/org/beamline/Beamline/schema.sql", 0, NULL);
  g_autofree char *marks = g_strdup_printf("PRAGMA application_id = %d; PRAGMA user_version = %d; BEGIN",
                                           BL_APPLICATION_ID, BL_FORMAT_VERSION);
  bl_database_execute(database, marks);
  bl_database_execute(database, g_bytes_get_data(schema, NULL));
  bl_cluster_create(database);
}

static void write_node(BlDatabase *database, guint id, const BlNode *node) {
  sqlite3_stmt *insert =
      BL_QUERY(database,
               "INSERT INTO nodes (id, origin_ns, clock_offset_ns, contents, paired_messages, "
               "unpaired_sends, unpaired_receives, schedulers, duration_ns, name, clock) "
               "VALUES (?, ?, ?, ?, ?, ?, ?, nullif(?, 0), ?, ?, ?)",
               id, node->origin_ns, node->clock_offset_ns, (int64_t)node->contents, node->paired_messages,
               node->unpaired_sends, node->unpaired_receives, node->schedulers);
  bl_bind_figure(insert, 9, node->duration_ns);
  bl_bind_text(insert, 10, node->name);
  bl_bind_text(insert, 11, bl_clock_names[node->clock]);
  bl_database_step(database, insert);
}

static void write_profile(BlDatabase *database, const BlProfile *profile) {
  sqlite3_stmt *insert =
      BL_QUERY(database,
               "INSERT INTO profiles (id, decimals, has_calls, is_timed, name, shape, unit, "
               "samples) VALUES (?, ?, ?, ?, ?, ?, ?, nullif(?, -1))",
               profile->id, profile->decimals, profile->has_calls, profile->is_timed);
  bl_bind_text(insert, 5, profile->name);
  bl_bind_text(insert, 6, bl_shape_names[profile->shape]);
  bl_bind_text(insert, 7, bl_unit_names[profile->unit]);
  if (insert)
    sqlite3_bind_double(insert, 8, profile->samples);
  bl_database_step(database, insert);
}

void bl_catalog_write_recording(BlDatabase *database, const BlRecording *recording) {
  sqlite3_stmt *insert =
      BL_QUERY(database, "INSERT INTO recording (records, processes, ports, title) VALUES (?, ?, ?, ?)",
               recording->records, recording->processes, recording->ports);
  bl_bind_text(insert, 4, recording->title);
  bl_database_step(database, insert);
  for (guint id = 0; id < recording->nodes->len; id++)
    write_node(database, id, bl_recording_node(recording, id));
  for (guint i = 0; i < recording->profiles->len; i++)
    write_profile(database, bl_recording_profile(recording, i));
  bl_catalog_update_recording(database, recording);
}

void bl_catalog_update_recording(BlDatabase *database, const BlRecording *recording) {
  bl_cluster_write_recording(database, recording);
  bl_database_step(database, BL_QUERY(database, "UPDATE recording SET records = ?", recording->records));
  bl_database_execute(database, "DELETE FROM warnings");
  for (guint i = 0; i < recording->warnings->len; i++) {
    const BlWarning *warning = recording->warnings->pdata[i];
    sqlite3_stmt *insert =
        BL_QUERY(database, "INSERT INTO warnings (count, code, message) VALUES (?, ?, ?)", warning->count);
    bl_bind_text(insert, 2, warning->code);
    bl_bind_text(insert, 3, warning->message);
    bl_database_step(database, insert);
  }
}

#define INSERT_STACKS "INSERT INTO stacks (parent, function, recursion) VALUES "
#define STACK "(nullif(?, 0), ?, ?)"
#define FOUR(rows) rows "," rows "," rows "," rows

/* There can be millions, so they go many to a statement. SQLite numbers them from 1. */
static void write_stacks(BlDatabase *database, const BlCallTree *tree) {
  enum { BATCH = 4 * 4 * 4, COLUMNS = 3 };
  int64_t values[BATCH * COLUMNS];
  for (uint32_t id = 1; id < tree->limit;) {
    size_t rows = tree->limit - id >= BATCH ? BATCH : 1;
    for (int64_t *row = values; row < values + rows * COLUMNS; row += COLUMNS, id++)
      memcpy(row, (int64_t[]){tree->nodes[id].parent, tree->nodes[id].function, tree->nodes[id].recursion},
             COLUMNS * sizeof *row);
    const char *sql = rows == BATCH ? INSERT_STACKS FOUR(FOUR(FOUR(STACK))) : INSERT_STACKS STACK;
    bl_database_step(database, bl_database_prepare(database, sql, values, rows * COLUMNS));
  }
}

void bl_catalog_write_definitions(BlDatabase *database, const BlDefinitions *definitions) {
  for (uint32_t id = 1; id < bl_definitions_function_limit(definitions); id++) {
    const BlFunction *function = bl_definitions_get_function(definitions, id);
    g_autofree char *name = bl_definitions_dup_function_name(definitions, id);
    sqlite3_stmt *insert = BL_QUERY(
        database, "INSERT INTO functions (id, arity, module, function, name, kind) VALUES (?, ?, ?, ?, ?, ?)",
        id, function->kind == BL_FUNCTION_ERLANG ? (int64_t)function->arity : BL_UNKNOWN);
    bl_bind_text(insert, 3, bl_definitions_get_text(definitions, function->module));
    bl_bind_text(insert, 4, bl_definitions_get_text(definitions, function->name));
    bl_bind_text(insert, 5, name);
    bl_bind_text(insert, 6, bl_function_kind_names[function->kind]);
    bl_database_step(database, insert);
  }
  write_stacks(database, bl_definitions_get_call_tree(definitions));
  for (uint32_t id = 1; id < bl_definitions_text_limit(definitions); id++) {
    sqlite3_stmt *insert = BL_QUERY(database, "INSERT INTO labels VALUES (?, ?)", id);
    bl_bind_text(insert, 2, bl_definitions_get_text(definitions, id));
    bl_database_step(database, insert);
  }
}

uint32_t bl_catalog_add_label(BlDatabase *database, const char *text) {
  sqlite3_stmt *insert = bl_database_prepare(database, "INSERT INTO labels (text) VALUES (?)", NULL, 0);
  bl_bind_text(insert, 1, text);
  bl_database_step(database, insert);
  return (uint32_t)sqlite3_last_insert_rowid(database->handle);
}

void bl_catalog_write_actor(BlDatabase *database, const BlActor *actor) {
  const char *sql =
      actor->is_port ? "INSERT INTO ports " ACTOR_VALUES : "INSERT INTO processes " ACTOR_VALUES;
  sqlite3_stmt *insert = BL_QUERY(database, sql, actor->id, actor->node);
  for (size_t i = 0; i < G_N_ELEMENTS(actor_texts); i++)
    bl_bind_text(insert, actor_texts[i].column + 1,
                 G_STRUCT_MEMBER(const char *, actor, actor_texts[i].member));
  bl_bind_figure(insert, PARENT + 1, actor->parent ? actor->parent : BL_UNKNOWN);
  bl_bind_figure(insert, START_NS + 1, actor->start_ns);
  bl_bind_figure(insert, END_NS + 1, actor->end_ns);
  bl_bind_figure(insert, RUNNABLE_INFERRED + 1, actor->is_runnable_inferred);
  for (int i = 0; i < BL_N_FIGURES; i++)
    bl_bind_figure(insert, FIGURES + i + 1, actor->figures.of[i]);
  bl_database_step(database, insert);
}

void bl_catalog_write_link(BlDatabase *database, BlLink link) {
  bl_database_step(database, BL_QUERY(database, "INSERT OR IGNORE INTO links VALUES (?, ?)",
                                      MIN(link.one, link.other), MAX(link.one, link.other)));
}

void bl_catalog_write_chart(BlDatabase *database, BlChart chart) {
  sqlite3_stmt *insert = BL_QUERY(database, "INSERT INTO charts VALUES (?, ?, ?)", chart.id, chart.node);
  bl_bind_text(insert, 3, chart.title);
  bl_database_step(database, insert);
}

void bl_catalog_commit(BlDatabase *database) {
  bl_database_step(database, BL_QUERY(database,
                                      "INSERT INTO busiest (process) SELECT id FROM processes ORDER BY "
                                      "running_ns DESC, active_ns DESC, id LIMIT ?",
                                      BL_BUSIEST_KEPT));
  bl_database_commit(database);
}

BlNode bl_catalog_read_source(BlDatabase *database, sqlite3_stmt *row) {
  return (BlNode){.name = g_strdup(bl_column_required_text(database, row, 0)),
                  .clock = bl_column_choice(database, row, 1, bl_clock_names, BL_N_CLOCKS),
                  .origin_ns = sqlite3_column_int64(row, 2),
                  .clock_offset_ns = sqlite3_column_int64(row, 3),
                  .estimate_ns = sqlite3_column_int64(row, 3),
                  .error_ns = BL_UNKNOWN,
                  .duration_ns = bl_column_figure(database, row, 4),
                  .schedulers = (uint32_t)bl_column_bounded(database, row, 5, BL_MAX_SCHEDULERS),
                  .contents = (BlContents)bl_column_bounded(database, row, 6, INT64_MAX)};
}

static void read_nodes(BlDatabase *database, BlRecording *recording) {
  sqlite3_stmt *row = bl_database_prepare(
      database,
      "SELECT name, clock, origin_ns, clock_offset_ns, duration_ns, schedulers, contents, "
      "paired_messages, unpaired_sends, unpaired_receives FROM nodes ORDER BY id",
      NULL, 0);
  while (bl_database_step(database, row)) {
    BlNode node = bl_catalog_read_source(database, row);
    node.paired_messages = bl_column_bounded(database, row, 7, MOST_MESSAGES);
    node.unpaired_sends = bl_column_bounded(database, row, 8, MOST_MESSAGES);
    node.unpaired_receives = bl_column_bounded(database, row, 9, MOST_MESSAGES);
    g_array_append_val(recording->nodes, node);
  }
  bl_cluster_read_recording(database, recording);
  if (bl_recording_count_sources(recording) == 0 || !bl_recording_place_nodes(recording))
    bl_database_fail(database, "its nodes do not fit on one time axis");
}

static void read_profiles(BlDatabase *database, BlRecording *recording) {
  sqlite3_stmt *row = BL_QUERY(database,
                               "SELECT id, name, shape, unit, decimals, has_calls, is_timed, "
                               "ifnull(samples, -1) FROM profiles ORDER BY id LIMIT ?",
                               BL_MAX_PROFILES + 1);
  while (bl_database_step(database, row)) {
    BlProfile profile = {.id = (uint32_t)bl_column_bounded(database, row, 0, BL_MAX_PROFILES),
                         .name = g_strdup(bl_column_required_text(database, row, 1)),
                         .shape = bl_column_choice(database, row, 2, bl_shape_names, BL_N_SHAPES),
                         .unit = bl_column_choice(database, row, 3, bl_unit_names, BL_N_UNITS),
                         .decimals = (unsigned)bl_column_bounded(database, row, 4, BL_MAX_DECIMALS),
                         .has_calls = sqlite3_column_int(row, 5),
                         .is_timed = sqlite3_column_int(row, 6),
                         .samples = MIN(sqlite3_column_double(row, 7), (double)BL_TIME_MAX)};
    profile.lacks_totals = bl_profile_is_counted(&profile);
    g_array_append_val(recording->profiles, profile);
  }
}

BlRecording *bl_catalog_read_recording(BlDatabase *database) {
  BlRecording *recording = bl_recording_new();
  sqlite3_stmt *row = bl_database_prepare(
      database, "SELECT title, records, processes, ports, (SELECT max(id) FROM charts) FROM recording", NULL,
      0);
  if (bl_database_step(database, row)) {
    recording->title = g_strdup(bl_column_required_text(database, row, 0));
    recording->records = bl_column_bounded(database, row, 1, INT64_MAX);
    recording->processes = bl_column_bounded(database, row, 2, INT32_MAX);
    recording->charts = bl_column_bounded(database, row, 4, INT32_MAX);
    recording->ports = bl_column_bounded(database, row, 3, INT32_MAX);
  } else {
    bl_database_fail(database, "it describes no recording");
  }
  read_nodes(database, recording);
  read_profiles(database, recording);
  row = bl_database_prepare(database, "SELECT code, count, message FROM warnings ORDER BY rowid", NULL, 0);
  while (bl_database_step(database, row))
    bl_warn(recording->warnings, bl_column_required_text(database, row, 0), sqlite3_column_int64(row, 1),
            "%s", bl_column_required_text(database, row, 2));
  return recording;
}

static int64_t read_time(BlDatabase *database, sqlite3_stmt *row, int column, const BlNode *node) {
  int64_t time_ns = bl_column_figure(database, row, column);
  return time_ns == BL_UNKNOWN ? BL_UNKNOWN : MIN(time_ns + node->shift_ns, BL_TIME_MAX);
}

void bl_catalog_read_actor(BlDatabase *database, const BlRecording *recording, sqlite3_stmt *row,
                           GStringChunk *texts, BlActor *actor) {
  int64_t last_id = recording->processes + recording->ports;
  actor->id = (uint32_t)bl_column_bounded(database, row, ID, last_id);
  actor->node = (uint32_t)bl_column_bounded(database, row, NODE, (int64_t)recording->nodes->len - 1);
  actor->parent = (uint32_t)bl_column_bounded(database, row, PARENT, last_id);
  for (size_t i = 0; i < G_N_ELEMENTS(actor_texts); i++) {
    int column = actor_texts[i].column;
    const char *text = column == PID ? bl_column_required_text(database, row, column)
                                     : bl_column_text(database, row, column);
    bool is_unique = column == PID || column == PARENT_PID;
    if (text)
      text = is_unique ? g_string_chunk_insert(texts, text) : g_string_chunk_insert_const(texts, text);
    G_STRUCT_MEMBER(const char *, actor, actor_texts[i].member) = text;
  }
  actor->start_ns = read_time(database, row, START_NS, bl_recording_source(recording, actor->node));
  actor->end_ns = read_time(database, row, END_NS, bl_recording_source(recording, actor->node));
  actor->is_runnable_inferred = sqlite3_column_int(row, RUNNABLE_INFERRED);
  for (int i = 0; i < BL_N_FIGURES; i++)
    actor->figures.of[i] = bl_column_figure(database, row, FIGURES + i);
}
