#include "core/ingest/ingest.h"

#include "core/ingest/clocks.h"
#include "core/ingest/profiles.h"
#include "core/ingest/replay.h"
#include "core/store/catalog.h"

struct BlIngest {
  BlIngestBudget budget;
  BlProgress *progress;
  BlSorter *sorter;
  BlCensus *census;
  BlDefinitions *definitions;
  BlRecording *recording;
};

BlIngest *bl_ingest_new(const char *spill_folder, BlIngestBudget budget, BlProgress *progress,
                        GError **error) {
  BlSorter *sorter = bl_sorter_new(spill_folder, budget.run_events, error);
  if (!sorter)
    return NULL;
  BlIngest *ingest = g_new(BlIngest, 1);
  *ingest = (BlIngest){budget, progress, sorter, bl_census_new(), bl_definitions_new(), bl_recording_new()};
  return ingest;
}

void bl_ingest_free(BlIngest *ingest) {
  bl_sorter_free(ingest->sorter);
  bl_census_free(ingest->census);
  bl_definitions_free(ingest->definitions);
  bl_recording_free(ingest->recording);
  g_free(ingest);
}

BlDefinitions *bl_ingest_get_definitions(BlIngest *ingest) {
  return ingest->definitions;
}

GPtrArray *bl_ingest_get_warnings(BlIngest *ingest) {
  return ingest->recording->warnings;
}

BlRecording *bl_ingest_get_recording(BlIngest *ingest) {
  return ingest->recording;
}

int64_t bl_ingest_get_records(const BlIngest *ingest) {
  return ingest->census->records;
}

uint32_t bl_ingest_add_source(BlIngest *ingest, const char *name) {
  return bl_census_add_source(ingest->census, name);
}

bool bl_ingest_push(gpointer sink, uint32_t source, const BlEvent *events, size_t count, GError **error) {
  BlIngest *ingest = sink;
  if (count == 0)
    return true;
  bl_census_count(ingest->census, source, events, count);
  bl_progress_count_records(ingest->progress, count);
  return bl_sorter_push(ingest->sorter, source, events, count, error);
}

static void write_actors(const BlReplay *replay, BlDatabase *database) {
  g_autoptr(GStringChunk) texts = g_string_chunk_new(1024);
  for (uint32_t id = 1; id < replay->cast->limit && !g_cancellable_is_cancelled(replay->cancellable); id++) {
    BlActor actor = bl_cast_describe(replay->cast, replay->recording, id, texts);
    for (BlStream stream = BL_STREAM_STATES; stream <= BL_STREAM_MESSAGES; stream++)
      bl_figures_add_totals(&actor.figures, stream,
                            bl_track_writer_get_totals(replay->writer, bl_actor_track(&actor, stream)));
    bl_catalog_write_actor(database, &actor);
    *(actor.is_port ? &replay->recording->ports : &replay->recording->processes) += 1;
    g_string_chunk_clear(texts);
  }
}

static void write_links_and_charts(const BlCast *cast, BlDatabase *database) {
  for (guint i = 0; i < cast->links->len; i++)
    bl_catalog_write_link(database, g_array_index(cast->links, BlLink, i));
  for (guint i = 0; i < cast->charts->len; i++) {
    BlChartSource chart = g_array_index(cast->charts, BlChartSource, i);
    bl_catalog_write_chart(database, chart.node, bl_definitions_get_text(cast->definitions, chart.title));
  }
}

static bool write_tracks_and_actors(const BlReplay *replay, BlDatabase *database, GError **error) {
  bl_progress_begin(replay->progress, BL_PHASE_ANALYSING, (uint64_t)replay->census->records);
  for (uint32_t node = 0; node < replay->recording->nodes->len; node++)
    if (!bl_replay_node(replay, node, error))
      return false;
  if (!bl_track_writer_finish(replay->writer, replay->progress, replay->cancellable, error))
    return false;
  write_actors(replay, database);
  write_links_and_charts(replay->cast, database);
  return !g_cancellable_set_error_if_cancelled(replay->cancellable, error);
}

static BlKnownNames *find_known_names(const BlDefinitions *definitions) {
  BlKnownNames *names = bl_known_names_new();
  for (uint32_t id = 1; id < bl_definitions_function_limit(definitions); id++) {
    g_autofree char *name = bl_definitions_dup_function_name(definitions, id);
    bl_known_names_see_function(names, id, name);
  }
  for (uint32_t id = 1; id < bl_definitions_text_limit(definitions); id++)
    bl_known_names_see_label(names, id, bl_definitions_get_text(definitions, id));
  return names;
}

bool bl_ingest_write(BlIngest *ingest, const char *title, const BlStagedFile *file, GCancellable *cancellable,
                     GError **error) {
  if (!bl_sorter_finish(ingest->sorter, error))
    return false;
  BlRecording *recording = ingest->recording;
  recording->title = g_utf8_make_valid(title, -1);
  recording->records = ingest->census->records;
  g_autoptr(BlNodeMap) map = bl_node_map_new(ingest->census, ingest->definitions, recording->warnings);
  bl_clocks_describe_nodes(recording, map, ingest->census);
  bl_profiles_describe(recording, ingest->census, ingest->definitions);
  g_autoptr(BlCast) cast = bl_cast_new(recording, map, ingest->census, ingest->definitions);

  g_autoptr(BlCrossings) crossings = bl_crossings_find(recording, cast, ingest->sorter, cancellable, error);
  if (!crossings)
    return false;

  g_autoptr(BlDatabase) database = bl_database_open(file->path, file->target, true);
  bl_catalog_create(database);
  g_autoptr(BlTrackWriter) writer = bl_track_writer_new(database, ingest->budget.open_track_bytes);
  g_autoptr(BlClusterTracker) cluster = bl_cluster_tracker_new(recording, cast, crossings, writer);
  g_autoptr(BlKnownNames) names = find_known_names(ingest->definitions);
  BlReplay replay = {.recording = recording,
                     .names = names,
                     .cluster = cluster,
                     .census = ingest->census,
                     .definitions = ingest->definitions,
                     .cast = cast,
                     .sorter = ingest->sorter,
                     .writer = writer,
                     .lookahead_events = ingest->budget.lookahead_events,
                     .segment_moves = ingest->budget.segment_moves,
                     .progress = ingest->progress,
                     .cancellable = cancellable};
  if (!write_tracks_and_actors(&replay, database, error))
    return false;
  bl_cluster_tracker_write(cluster, database);
  bl_catalog_write_definitions(database, ingest->definitions);
  bl_catalog_write_recording(database, recording);
  bl_catalog_commit(database);
  return bl_database_check(database, error);
}
