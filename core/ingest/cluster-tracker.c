#include "core/ingest/cluster-tracker.h"

#include "core/store/cluster.h"

struct BlClusterTracker {
  BlRecording *recording;
  const BlCast *cast;
  const BlCrossings *crossings;
  BlTrackWriter *writer;
  GHashTable *traffic;
  GHashTable *sites; /* the text of a node's name → its site */
  GArray *changes;
  uint32_t node;
  uint64_t first;
  guint next_crossing;
};

BlClusterTracker *bl_cluster_tracker_new(BlRecording *recording, const BlCast *cast,
                                         const BlCrossings *crossings, BlTrackWriter *writer) {
  BlClusterTracker *tracker = g_new(BlClusterTracker, 1);
  *tracker = (BlClusterTracker){.recording = recording,
                                .cast = cast,
                                .crossings = crossings,
                                .writer = writer,
                                .traffic = bl_flow_table_new(),
                                .sites = g_hash_table_new(NULL, NULL),
                                .changes = g_array_new(FALSE, FALSE, sizeof(BlGroupChange))};
  return tracker;
}

void bl_cluster_tracker_free(BlClusterTracker *tracker) {
  g_hash_table_unref(tracker->traffic);
  g_hash_table_unref(tracker->sites);
  g_array_unref(tracker->changes);
  g_free(tracker);
}

void bl_cluster_tracker_begin(BlClusterTracker *tracker, uint32_t node, uint64_t first) {
  tracker->node = node;
  tracker->first = first;
  tracker->next_crossing = 0;
}

static const BlCrossing *take_crossing(BlClusterTracker *tracker, BlEvent *event, uint64_t sequence) {
  const GArray *crossings = tracker->crossings->pdata[tracker->node];
  if (tracker->next_crossing == crossings->len || tracker->first == BL_NOT_ON_AXIS)
    return NULL;
  const BlCrossing *crossing = &g_array_index(crossings, BlCrossing, tracker->next_crossing);
  if (crossing->sequence != sequence - tracker->first)
    return NULL;
  tracker->next_crossing++;
  event->peer = crossing->peer;
  event->role = crossing->role;
  return crossing;
}

static uint32_t find_site(BlClusterTracker *tracker, uint32_t address) {
  const BlDefinitions *definitions = tracker->cast->definitions;
  if (tracker->cast->map->node_of_address[address] != BL_FOREIGN_NODE)
    return tracker->cast->map->node_of_address[address];
  uint32_t name = bl_definitions_get_address(definitions, address)->node;
  gpointer site = NULL;
  if (!g_hash_table_lookup_extended(tracker->sites, GUINT_TO_POINTER(name), NULL, &site)) {
    site = GUINT_TO_POINTER(
        bl_recording_add_site(tracker->recording, bl_definitions_get_text(definitions, name)));
    g_hash_table_insert(tracker->sites, GUINT_TO_POINTER(name), site);
  }
  return GPOINTER_TO_UINT(site);
}

bool bl_cluster_tracker_send(BlClusterTracker *tracker, BlEvent *event, uint64_t sequence) {
  uint32_t site = find_site(tracker, event->peer);
  event->peer = tracker->cast->actor_of_address[event->peer];
  const BlCrossing *crossing = take_crossing(tracker, event, sequence);
  /* A pid of this node's earlier life is not on another node. */
  if (site == BL_NO_SITE || site == tracker->node)
    return false;
  const uint64_t values[BL_TRANSFER_COLUMNS] = {
      tracker->node, site, 1, event->size, event->text, crossing ? (uint64_t)crossing->peer_time_ns + 1 : 0};
  bl_track_writer_append(tracker->writer, bl_node_track(BL_STREAM_TRAFFIC, tracker->node),
                         (BlSpan){event->time_ns, event->time_ns}, values);
  bl_flow_table_add(tracker->traffic, (BlFlow){tracker->node, site, 1, event->size});
  bl_recording_node(tracker->recording, tracker->node)->contents |= BL_HAS_TRAFFIC;
  return crossing != NULL;
}

bool bl_cluster_tracker_receive(BlClusterTracker *tracker, BlEvent *event, uint64_t sequence) {
  const BlCrossing *crossing = take_crossing(tracker, event, sequence);
  if (!crossing)
    return false;
  event->delay_ns = crossing->peer_time_ns;
  event->schedulers = BL_FROM_NODE + tracker->cast->members[crossing->peer].node;
  return true;
}

void bl_cluster_tracker_group_call(BlClusterTracker *tracker, const BlEvent *event) {
  const BlDefinitions *definitions = tracker->cast->definitions;
  if (tracker->changes->len >= BL_MAX_GROUP_CHANGES)
    return;
  BlGroupChange change = {.source = tracker->node,
                          .site = BL_NO_SITE,
                          .time_ns = bl_event_is_timed(event) ? event->time_ns : BL_UNKNOWN,
                          .group = g_intern_string(bl_definitions_get_text(definitions, event->text)),
                          .joins = event->size == BL_GROUP_NEW || event->size == BL_GROUP_ADD};
  if (event->size == BL_GROUP_NEW || event->size == BL_GROUP_DELETE)
    g_array_append_val(tracker->changes, change);
  g_auto(GStrv) names = g_strsplit(bl_definitions_get_text(definitions, event->arrow.from), "\n", -1);
  for (char **name = names; *name; name++)
    if (**name && (change.site = bl_recording_add_site(tracker->recording, *name)) != BL_NO_SITE)
      g_array_append_val(tracker->changes, change);
}

void bl_cluster_tracker_write(const BlClusterTracker *tracker, BlDatabase *database) {
  bl_cluster_write_traffic(database, tracker->traffic);
  bl_cluster_write_group_changes(database, tracker->changes);
}
