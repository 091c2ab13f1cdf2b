#include "tests/support/cluster.h"

#include "core/base/hash.h"
#include "core/load/builder.h"

enum { BATCH = 4096 };

#define START_NS (1700000000 * BL_SECOND_NS)

struct TestCluster {
  BlIngest *ingest;
  char *path;
  uint32_t nodes;
  const int64_t *skews_ns;
  uint32_t label;
  uint32_t *addresses; /* [source × nodes + node] */
  GArray **events;
};

static void flush(TestCluster *cluster, uint32_t node) {
  GArray *events = cluster->events[node];
  if (events->len > 0)
    g_assert_true(bl_ingest_push(cluster->ingest, node, (const BlEvent *)events->data, events->len, NULL));
  g_array_set_size(events, 0);
}

static void add(TestCluster *cluster, uint32_t node, BlEvent event) {
  event.time_ns += START_NS + (cluster->skews_ns ? cluster->skews_ns[node] : 0);
  event.subject = cluster->addresses[node * cluster->nodes + node];
  event.scheduler = BL_NO_SCHEDULER;
  if (g_array_append_val(cluster->events[node], event)->len == BATCH)
    flush(cluster, node);
}

TestCluster *test_cluster_new(const char *path, uint32_t nodes, const int64_t *skews_ns) {
  g_autofree char *folder = g_path_get_dirname(path);
  TestCluster *cluster = g_new(TestCluster, 1);
  *cluster = (TestCluster){bl_ingest_new(folder, BL_INGEST_BUDGET, NULL, NULL),
                           g_strdup(path),
                           nodes,
                           skews_ns,
                           0,
                           g_new0(uint32_t, (size_t)nodes * nodes),
                           g_new(GArray *, nodes)};
  BlDefinitions *definitions = cluster->ingest->definitions;
  cluster->label = bl_definitions_intern_text(definitions, "{ping,_}");
  for (uint32_t source = 0; source < nodes; source++) {
    cluster->events[source] = g_array_new(FALSE, FALSE, sizeof(BlEvent));
    bl_ingest_add_source(cluster->ingest, "trace");
    for (uint32_t node = 0; node < nodes; node++) {
      g_autofree char *name = g_strdup_printf("n%u@host", node);
      cluster->addresses[source * nodes + node] = bl_definitions_intern_address(
          definitions,
          (BlAddress){.number = 1, .source = source, .node = bl_definitions_intern_text(definitions, name)});
    }
    add(cluster, source, (BlEvent){.kind = BL_EVENT_TRACED});
  }
  return cluster;
}

void test_cluster_send(TestCluster *cluster, uint32_t from, uint32_t to, BlSpan flight, uint64_t content) {
  BlEvent event = {.text = cluster->label,
                   .message = {.size = 100, .hash = bl_hash_with(1, content)},
                   .kind = BL_EVENT_RECEIVE,
                   .time_ns = flight.to_ns};
  if (flight.to_ns != BL_UNKNOWN)
    add(cluster, to, event);
  event.kind = BL_EVENT_SEND;
  event.time_ns = flight.from_ns;
  event.peer = cluster->addresses[from * cluster->nodes + to];
  if (flight.from_ns != BL_UNKNOWN)
    add(cluster, from, event);
}

void test_cluster_change_group(TestCluster *cluster, int64_t time_ns, BlGroupCall call, const char *group,
                               const char *nodes) {
  BlDefinitions *definitions = cluster->ingest->definitions;
  add(cluster, 0,
      (BlEvent){.time_ns = time_ns,
                .kind = BL_EVENT_GROUP_CALL,
                .group = {call, bl_definitions_intern_text(definitions, nodes)},
                .function = bl_definitions_intern_named(definitions, BL_FUNCTION_ERLANG, "s_group", "change"),
                .text = bl_definitions_intern_text(definitions, group)});
}

BlWorkspace *test_cluster_finish(TestCluster *cluster) {
  for (uint32_t node = 0; node < cluster->nodes; node++) {
    flush(cluster, node);
    g_array_unref(cluster->events[node]);
  }
  g_autofree char *path = cluster->path;
  g_autoptr(BlIngest) ingest = cluster->ingest;
  g_free(cluster->events);
  g_free(cluster->addresses);
  g_free(cluster);
  g_autoptr(BlBuilder) builder = bl_builder_new(ingest, "cluster", path, NULL, NULL);
  return bl_builder_finish(builder, (BlAmendment){0}, NULL);
}
