#include "core/ingest/tracking.h"

#include "core/base/warnings.h"
#include "core/ingest/clocks/clocks.h"
#include "core/ingest/node-tracking.h"
#include "core/ingest/profiles.h"
#include "core/store/catalog/catalog.h"

struct BlTracking {
  BlIngest *ingest;
  const BlTracker *const *trackers;
  BlDatabase *database;
  GCancellable *cancellable;
  BlTrackWriter *writer;
  BlRecording *recording;
  BlRecording *input; /* the nodes as the input counts first had them, without what trackers add */
  BlNodeMap *map;
  BlActorTable *actor_table;
  GPtrArray *nodes; /* BlNodeTracking, of those that have been begun */
  int64_t events;
  BlTrackingFunc on_step;
  gpointer data;
  bool is_whole;
  bool is_outdated;
  int64_t *tracked_ns; /* of input that is still coming: each node's watermark */
};

static void describe_input(const BlIngest *ingest, const BlNodeMap *map, BlRecording *recording) {
  bl_clocks_describe_nodes(recording, map, ingest->input_counts);
  bl_profiles_describe(recording, ingest->input_counts, ingest->definitions);
}

BlTracking *bl_tracking_new(BlIngest *ingest, const char *title, const BlTracker *const *trackers,
                            BlDatabase *database, GCancellable *cancellable) {
  BlTracking *tracking = g_new(BlTracking, 1);
  bl_catalog_create(database);
  *tracking = (BlTracking){ingest,
                           trackers,
                           database,
                           cancellable,
                           bl_track_writer_new(database, ingest->budget.open_track_bytes),
                           bl_recording_new(),
                           bl_recording_new(),
                           .nodes = g_ptr_array_new_with_free_func((GDestroyNotify)bl_node_tracking_free)};
  BlRecording *recording = tracking->recording;
  recording->title = g_utf8_make_valid(title, -1);
  recording->records = ingest->input_counts->records;
  bl_warnings_add_all(recording->warnings, ingest->warnings);
  tracking->map = bl_node_map_new(ingest, recording->warnings);
  describe_input(ingest, tracking->map, recording);
  describe_input(ingest, tracking->map, tracking->input);
  tracking->actor_table = bl_actor_table_new(ingest->definitions, recording->nodes->len);
  return tracking;
}

void bl_tracking_free(BlTracking *tracking) {
  g_ptr_array_unref(tracking->nodes);
  bl_track_writer_free(tracking->writer);
  bl_actor_table_free(tracking->actor_table);
  bl_node_map_free(tracking->map);
  bl_recording_free(tracking->recording);
  bl_recording_free(tracking->input);
  g_free(tracking->tracked_ns);
  g_free(tracking);
}

BlRecording *bl_tracking_get_recording(BlTracking *tracking) {
  return tracking->recording;
}

static const BlNodeSources *sources_of(const BlTracking *tracking, uint32_t node) {
  return &g_array_index(tracking->map->nodes, BlNodeSources, node);
}

static BlNodeTracking *begin_node(BlTracking *tracking, uint32_t id) {
  const BlVm *vm = sources_of(tracking, id)->vm;
  BlTrackerContext context = {.ingest = tracking->ingest,
                              .recording = tracking->recording,
                              .actor_table = tracking->actor_table,
                              .writer = tracking->writer,
                              .node_id = id,
                              .node = bl_recording_node(tracking->recording, id),
                              .is_whole = tracking->is_whole,
                              .is_traced_to_end = vm && !vm->has_pauses};
  g_ptr_array_add(tracking->nodes, bl_node_tracking_new(context, tracking->trackers));
  return tracking->nodes->pdata[id];
}

static bool play(BlTracking *tracking, uint32_t node, BlClock clock, BlSpan span, GError **error) {
  g_autoptr(BlMerge) merge =
      bl_sorter_merge(tracking->ingest->sorter, sources_of(tracking, node)->sources, clock, span);
  for (size_t count = 1; count > 0;) {
    if (!bl_node_tracking_step(tracking->nodes->pdata[node], merge, &count, error) ||
        g_cancellable_set_error_if_cancelled(tracking->cancellable, error) ||
        !bl_track_writer_check(tracking->writer, error))
      return false;
    tracking->events += (int64_t)count;
    bl_progress_advance(tracking->ingest->progress, count);
    bl_progress_count_records(tracking->ingest->progress, count);
    if (tracking->on_step)
      tracking->on_step(tracking->events, tracking->data);
  }
  return true;
}

static BlRemotePairs *find_pairs(const BlTracking *tracking, GError **error) {
  const BlIngest *ingest = tracking->ingest;
  return bl_remote_pairs_find(&(BlPairing){tracking->recording, tracking->actor_table, ingest->sorter,
                                           ingest->spill_folder, tracking->tracked_ns, tracking->cancellable},
                              error);
}

static void write_actors(const BlTracking *tracking, const BlTrackWriter *writer, BlDatabase *database) {
  BlRecording *recording = tracking->recording;
  g_autoptr(GStringChunk) texts = g_string_chunk_new(1024);
  recording->processes = recording->ports = 0;
  for (uint32_t id = 1;
       id < tracking->actor_table->limit && !g_cancellable_is_cancelled(tracking->cancellable); id++) {
    const BlActorEntry *member = &tracking->actor_table->members[id];
    const BlNode *node = bl_recording_node(recording, member->node);
    BlActor actor = bl_actor_table_describe(tracking->actor_table, recording, id, texts);
    /* In a snapshot, the input counts know of births that have not been tracked yet. */
    if (writer != tracking->writer && member->seen.is_born && actor.start_ns == BL_UNKNOWN)
      actor.start_ns = actor.end_ns = node->duration_ns;
    bl_track_writer_add_figures(writer, &actor);
    bl_catalog_write_actor(database, &actor);
    *(actor.is_port ? &recording->ports : &recording->processes) += 1;
    g_string_chunk_clear(texts);
  }
}

static bool write_catalog(const BlTracking *tracking, const BlTrackWriter *writer, BlDatabase *database,
                          GError **error) {
  write_actors(tracking, writer, database);
  for (guint i = 0; i < tracking->actor_table->links->len; i++)
    bl_catalog_write_link(database, g_array_index(tracking->actor_table->links, BlLink, i));
  for (guint id = 0; id < tracking->nodes->len; id++)
    bl_node_tracking_write_tables(tracking->nodes->pdata[id], database);
  bl_catalog_write_definitions(database, tracking->ingest->definitions);
  bl_catalog_write_recording(database, tracking->recording);
  bl_catalog_commit(database);
  return !g_cancellable_set_error_if_cancelled(tracking->cancellable, error) &&
         bl_database_check(database, error);
}

static bool run_node(BlTracking *tracking, uint32_t id, BlRemotePairs *pairs, GError **error) {
  BlNodeTracking *node = begin_node(tracking, id);
  BlClock axis = bl_recording_node(tracking->recording, id)->clock;
  /* Records off the axis are counted at time 0, so they go first. */
  for (BlClock clock = 0; clock < BL_N_CLOCKS; clock++)
    if (clock != axis && !play(tracking, id, clock, BL_ANY_TIME, error))
      return false;
  bl_node_tracking_set_pairs(node, pairs);
  if (!play(tracking, id, axis, BL_ANY_TIME, error))
    return false;
  bl_node_tracking_finish(node);
  return true;
}

bool bl_tracking_run(BlTracking *tracking, BlTrackingFunc on_step, gpointer data, GError **error) {
  g_assert(!tracking->is_whole && !tracking->tracked_ns);
  BlIngest *ingest = tracking->ingest;
  tracking->is_whole = true;
  tracking->on_step = on_step;
  tracking->data = data;
  bl_actor_table_update(tracking->actor_table, tracking->recording, tracking->map, ingest->input_counts);
  g_autoptr(BlRemotePairs) pairs =
      bl_sorter_flush(ingest->sorter, error) ? find_pairs(tracking, error) : NULL;
  if (!pairs)
    return false;
  bl_progress_begin(ingest->progress, BL_PHASE_ANALYSING, (uint64_t)ingest->input_counts->records);
  for (uint32_t id = 0; id < tracking->recording->nodes->len; id++)
    if (!run_node(tracking, id, pairs, error))
      return false;
  return bl_remote_pairs_check(pairs, error) &&
         bl_track_writer_finish(tracking->writer, ingest->progress, tracking->cancellable, error) &&
         write_catalog(tracking, tracking->writer, tracking->database, error);
}

/* In all that a tracker has already acted on. */
static bool are_alike(const BlRecording *before, const BlRecording *now) {
  if (before->nodes->len != now->nodes->len || before->profiles->len != now->profiles->len)
    return false;
  for (guint id = 0; id < now->nodes->len; id++) {
    const BlNode *a = bl_recording_node(before, id);
    const BlNode *b = bl_recording_node(now, id);
    if (a->origin_ns != b->origin_ns || a->contents != b->contents || a->schedulers != b->schedulers ||
        a->facts.recorder != b->facts.recorder || !g_str_equal(a->name, b->name))
      return false;
  }
  return true;
}

/* Gives the nodes as they are now, or NULL if the tracking is outdated. */
static BlRecording *take_new_input(BlTracking *tracking) {
  g_autoptr(BlRecording) now = bl_recording_new();
  BlRecording *recording = tracking->recording;
  g_autoptr(BlNodeMap) map = bl_node_map_new(tracking->ingest, now->warnings);
  describe_input(tracking->ingest, map, now);
  tracking->is_outdated = !are_alike(tracking->input, now);
  if (tracking->is_outdated)
    return NULL;
  bl_node_map_free(tracking->map);
  tracking->map = g_steal_pointer(&map);
  bl_actor_table_update(tracking->actor_table, recording, tracking->map, tracking->ingest->input_counts);
  recording->records = tracking->ingest->input_counts->records;
  g_ptr_array_set_size(recording->warnings, 0);
  bl_warnings_add_all(recording->warnings, tracking->ingest->warnings);
  for (guint i = 0; i < recording->profiles->len; i++)
    g_array_index(recording->profiles, BlProfile, i).samples = bl_recording_profile(now, i)->samples;
  return g_steal_pointer(&now);
}

static bool advance_node(BlTracking *tracking, uint32_t id, int64_t until_ns, BlRemotePairs *pairs,
                         GError **error) {
  BlNode *node = bl_recording_node(tracking->recording, id);
  BlSpan span = {tracking->tracked_ns[id], MAX(until_ns, tracking->tracked_ns[id])};
  tracking->tracked_ns[id] = span.to_ns;
  node->duration_ns = span.to_ns - node->origin_ns;
  if (id == tracking->nodes->len)
    begin_node(tracking, id);
  else
    bl_node_tracking_update(tracking->nodes->pdata[id]);
  bl_node_tracking_set_pairs(tracking->nodes->pdata[id], pairs);
  bool is_played = play(tracking, id, BL_CLOCK_WALL, span, error);
  bl_node_tracking_set_pairs(tracking->nodes->pdata[id], NULL);
  bl_node_tracking_drain(tracking->nodes->pdata[id]);
  return is_played;
}

bool bl_tracking_advance(BlTracking *tracking, const int64_t *watermarks_ns, GError **error) {
  g_assert(!tracking->is_whole && !tracking->is_outdated);
  if (!bl_sorter_flush(tracking->ingest->sorter, error))
    return false;
  g_autoptr(BlRecording) now = take_new_input(tracking);
  if (!now)
    return true;
  if (!tracking->tracked_ns) {
    tracking->tracked_ns = g_new(int64_t, now->nodes->len);
    for (uint32_t id = 0; id < now->nodes->len; id++)
      tracking->tracked_ns[id] = bl_recording_node(now, id)->origin_ns;
  }
  g_autoptr(BlRemotePairs) pairs = find_pairs(tracking, error);
  for (uint32_t id = 0; pairs && id < now->nodes->len; id++) {
    const BlNode *node = bl_recording_node(now, id);
    const BlVm *vm = sources_of(tracking, id)->vm;
    g_assert(vm);
    if (!advance_node(tracking, id, MIN(watermarks_ns[vm->source], node->origin_ns + node->duration_ns),
                      pairs, error))
      return false;
  }
  return pairs && bl_remote_pairs_check(pairs, error);
}

bool bl_tracking_is_outdated(const BlTracking *tracking) {
  return tracking->is_outdated;
}

BlTrackWriter *bl_tracking_write_snapshot(BlTracking *tracking, BlDatabase *database, GError **error) {
  g_assert(!tracking->is_outdated);
  bl_catalog_create(database);
  g_autoptr(BlTrackWriter) fork = bl_track_writer_fork(tracking->writer, database, error);
  for (guint id = 0; fork && id < tracking->nodes->len; id++) {
    BlNodeTracking *node = tracking->nodes->pdata[id];
    bl_node_tracking_write_open(node, fork,
                                tracking->is_whole ? bl_node_tracking_get_time(node)
                                                   : bl_recording_node(tracking->recording, id)->duration_ns);
  }
  return fork && bl_track_writer_finish(fork, NULL, tracking->cancellable, error) &&
                 write_catalog(tracking, fork, database, error)
             ? g_steal_pointer(&fork)
             : NULL;
}
