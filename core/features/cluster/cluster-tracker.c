/* Stores one node's sends to other nodes, and the calls that change their groups. */
#include "core/features/cluster/streams.h"
#include "core/ingest/tracker.h"
#include "core/store/catalog/cluster.h"

typedef struct {
  const BlTrackerContext *context;
  GHashTable *traffic;
  GHashTable *node_ids; /* the text of a node's name → its node */
  GArray *changes;
} Cluster;

static gpointer begin(const BlTrackerContext *context) {
  return g_memdup2(&(Cluster){context, bl_flow_table_new(), g_hash_table_new(NULL, NULL),
                              g_array_new(FALSE, FALSE, sizeof(BlGroupChange))},
                   sizeof(Cluster));
}

static void free_cluster(gpointer state) {
  Cluster *cluster = state;
  g_hash_table_unref(cluster->traffic);
  g_hash_table_unref(cluster->node_ids);
  g_array_unref(cluster->changes);
  g_free(cluster);
}

static uint32_t find_node(const Cluster *cluster, uint32_t address) {
  const BlActorTable *actor_table = cluster->context->actor_table;
  if (actor_table->map->node_of_address[address] != BL_FOREIGN_NODE)
    return actor_table->map->node_of_address[address];
  uint32_t name = bl_definitions_get_address(actor_table->definitions, address)->node;
  gpointer node_id = NULL;
  if (!g_hash_table_lookup_extended(cluster->node_ids, GUINT_TO_POINTER(name), NULL, &node_id)) {
    node_id = GUINT_TO_POINTER(bl_recording_add_node(
        cluster->context->recording, bl_definitions_get_text(actor_table->definitions, name)));
    g_hash_table_insert(cluster->node_ids, GUINT_TO_POINTER(name), node_id);
  }
  return GPOINTER_TO_UINT(node_id);
}

static void see_send(const Cluster *cluster, const BlEarlyEvent *early) {
  const BlTrackerContext *context = cluster->context;
  const BlEvent *event = early->event;
  uint32_t node_id = early->peer_address ? find_node(cluster, early->peer_address) : BL_NO_NODE;
  /* A pid of this node's earlier life is not on another node. */
  if (node_id == BL_NO_NODE || node_id == context->node_id)
    return;
  const uint64_t values[BL_TRANSFER_COLUMNS] = {
      context->node_id,    node_id,     1,
      event->message.size, event->text, early->remote ? (uint64_t)early->remote->peer_time_ns + 1 : 0};
  bl_track_writer_append(context->writer, bl_node_track(&bl_traffic_stream, context->node_id),
                         (BlSpan){event->time_ns, event->time_ns}, values);
  bl_flow_table_add(cluster->traffic, (BlFlow){context->node_id, node_id, 1, event->message.size});
  context->node->contents |= BL_HAS_TRAFFIC;
}

static void see_group_call(const Cluster *cluster, const BlEvent *event) {
  const BlDefinitions *definitions = cluster->context->actor_table->definitions;
  if (cluster->changes->len >= BL_MAX_GROUP_CHANGES)
    return;
  BlGroupCall call = event->group.call;
  BlGroupChange change = {.source = cluster->context->node_id,
                          .node_id = BL_NO_NODE,
                          .time_ns = bl_event_is_timed(event) ? event->time_ns : BL_UNKNOWN,
                          .group = g_intern_string(bl_definitions_get_text(definitions, event->text)),
                          .joins = call == BL_GROUP_NEW || call == BL_GROUP_ADD};
  if (call == BL_GROUP_NEW || call == BL_GROUP_DELETE)
    g_array_append_val(cluster->changes, change);
  g_auto(GStrv) names = g_strsplit(bl_definitions_get_text(definitions, event->group.nodes), "\n", -1);
  for (char **name = names; *name; name++)
    if (**name && (change.node_id = bl_recording_add_node(cluster->context->recording, *name)) != BL_NO_NODE)
      g_array_append_val(cluster->changes, change);
}

static void see_early(gpointer cluster, const BlEarlyEvent *early) {
  if (early->event->kind == BL_EVENT_SEND)
    see_send(cluster, early);
  else
    see_group_call(cluster, early->event);
}

static void write_tables(gpointer state, BlDatabase *database) {
  const Cluster *cluster = state;
  bl_cluster_write_traffic(database, cluster->traffic);
  bl_cluster_write_group_changes(database, cluster->changes);
}

const BlTracker bl_cluster_tracker = {begin, free_cluster, .early_kinds = BL_KIND(SEND) | BL_KIND(GROUP_CALL),
                                      .see_early = see_early, .write_tables = write_tables};
