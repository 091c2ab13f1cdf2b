#include "core/analysis/node-traffic.h"

#include "core/analysis/reel.h"
#include "core/features/cluster/streams.h"
#include "core/store/cluster.h"

#include <string.h>

typedef struct {
  GHashTable *flows;
  uint32_t sites;
} Search;

static bool add_row(const BlRow *row, gpointer data) {
  const Search *search = data;
  BlFlow flow = bl_transfer_flow(row);
  if (flow.from < search->sites && flow.to < search->sites)
    bl_flow_table_add(search->flows, flow);
  return true;
}

GArray *bl_node_traffic_find(BlReader *reader, BlSpan range) {
  const BlRecording *recording = bl_reader_get_recording(reader);
  if (range.from_ns == 0 && range.to_ns > recording->duration_ns)
    return bl_reader_dup_traffic(reader);
  g_autoptr(GHashTable) flows = bl_flow_table_new();
  bl_stream_visit(reader, &bl_traffic_stream, range, add_row,
                  &(Search){flows, bl_recording_count_sites(recording)});
  return bl_flow_table_dup_sorted(flows);
}

const char *bl_node_traffic_explain_lack(const BlRecording *recording) {
  if (recording->contents & (BL_HAS_TRAFFIC | BL_HAS_GROUPS))
    return NULL;
  return bl_recording_count_sites(recording) > 1
             ? NULL
             : "No message to another node was recorded. Record with --node for each node, or open the "
               "folder of a ttb trace with the flags “send” and “receive”.";
}

char *bl_site_dup_short_name(const BlRecording *recording, uint32_t site) {
  const char *name = bl_recording_site_name(recording, site);
  g_autofree char *bare = g_strndup(name, strcspn(name, "@"));
  return *bare && bl_recording_find_site(recording, bare) == site ? g_steal_pointer(&bare) : g_strdup(name);
}
