#include "core/features/cluster/node-traffic.h"

#include "core/features/cluster/streams.h"
#include "core/features/cluster/transfer-sums.h"
#include "core/store/catalog/cluster.h"

#include <string.h>

typedef struct {
  GHashTable *flows;
  uint32_t node_ids;
} Search;

static bool add_row(const BlRow *row, gpointer data) {
  const Search *search = data;
  BlFlow flow = bl_transfer_flow(row);
  if (flow.from < search->node_ids && flow.to < search->node_ids)
    bl_flow_table_add(search->flows, flow);
  return true;
}

GArray *bl_node_traffic_find(BlReader *reader, BlSpan range) {
  const BlRecording *recording = bl_reader_get_recording(reader);
  if (range.from_ns == 0 && range.to_ns > recording->duration_ns)
    return bl_reader_dup_traffic(reader);
  g_autoptr(GHashTable) flows = bl_flow_table_new();
  bl_stream_visit(reader, &bl_traffic_stream, range, add_row,
                  &(Search){flows, bl_recording_count_all_nodes(recording)});
  return bl_flow_table_dup_sorted(flows);
}

const char *bl_node_traffic_explain_lack(const BlRecording *recording) {
  if (recording->contents & (BL_HAS_TRAFFIC | BL_HAS_GROUPS))
    return NULL;
  return bl_recording_count_all_nodes(recording) > 1
             ? NULL
             : "No message to another node was recorded. Record with --node for each node, or open the "
               "folder of a ttb trace with the flags “send” and “receive”.";
}

char *bl_node_dup_short_name(const BlRecording *recording, uint32_t node_id) {
  const char *name = bl_recording_node_name(recording, node_id);
  g_autofree char *bare = g_strndup(name, strcspn(name, "@"));
  return *bare && bl_recording_find_node(recording, bare) == node_id ? g_steal_pointer(&bare)
                                                                     : g_strdup(name);
}
