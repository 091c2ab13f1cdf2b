/* The replay of a cluster. A scene holds a whole range, so playing it only paints. */
#include "core/features/cluster/views/nodes-paint.h"

#include "core/base/units.h"
#include "core/features/cluster/node-traffic.h"
#include "core/features/cluster/views/views.h"
#include "core/graph/contour.h"

#include <math.h>

enum { TOP = 46, BOTTOM = 22, NEAR_EDGE = 5, GLIDES_IN_RANGE = 25 };

typedef struct {
  BlScene base;
  BlClusterMap *map;
  BlTransferSums *sums;
  uint32_t recorded;
  uint32_t node_ids;
  bool lacks_traffic;
} Nodes;

static BlClusterFrame show(const Nodes *nodes, const BlViewport *viewport) {
  BlSpan range = bl_transfer_sums_get_range(nodes->sums);
  BlRect box = {0, TOP, viewport->width, viewport->height - TOP - BOTTOM};
  BlClusterFrame shown = {
      nodes->map, nodes->recorded, bl_transfer_sums_frame(nodes->sums, bl_viewport_playhead(viewport)),
      bl_cluster_map_place(nodes->map, viewport->has_playhead ? viewport->playhead_ns : range.to_ns,
                           viewport->has_playhead ? bl_span_length(range) / GLIDES_IN_RANGE : 0, box),
      0};
  shown.radius = CLAMP(shown.placement.spacing * 0.13, 3, 18);
  return shown;
}

static void paint(const BlScene *scene, BlPainter *painter, const BlViewport *viewport) {
  const Nodes *nodes = (const Nodes *)scene;
  g_auto(BlClusterFrame) shown = show(nodes, viewport);
  bl_paint_rect(painter, (BlRect){0, 0, viewport->width, viewport->height}, BL_COLOR_BACKGROUND);
  bl_cluster_frame_paint(&shown, painter, viewport);
  if (nodes->lacks_traffic)
    bl_caption_paint_title(painter, viewport, "No traffic was counted: the aspect “Traffic” is off");
  else
    bl_caption_paint_frame(painter, viewport, &shown.frame, "message", "messages");
  g_autoptr(GString) note = g_string_new(NULL);
  if (nodes->node_ids > nodes->map->count)
    g_string_append_printf(note, "Showing %u of %u nodes. ", nodes->map->count, nodes->node_ids);
  if (shown.frame.edges->len > BL_MOST_EDGES_DRAWN)
    g_string_append_printf(note, "Showing the busiest %d of %s edges. ", BL_MOST_EDGES_DRAWN,
                           bl_format_count(shown.frame.edges->len).text);
  if (nodes->map->groups->names->len > BL_MOST_GROUPS_DRAWN)
    g_string_append_printf(note, "At most %d groups are outlined. ", BL_MOST_GROUPS_DRAWN);
  g_string_append(note,
                  viewport->has_playhead
                      ? "Darker is busier. Blue dots show the flow; zoomed in, red ones are single messages."
                      : "Darker is busier.");
  if (nodes->recorded > 0 && nodes->node_ids > nodes->recorded)
    g_string_append(note, " Pale nodes were not recorded.");
  uint32_t lost = 0;
  for (uint32_t node_id = 0; node_id < nodes->map->count; node_id++)
    lost += bl_cluster_frame_has_lost(&shown, node_id);
  if (lost > 0)
    g_string_prepend(note, "Red nodes are down, or no longer recorded. ");
  bl_caption_paint_note(painter, viewport, 1, note->str);
}

static uint32_t find_node(const BlClusterFrame *shown, BlPoint point) {
  for (uint32_t node_id = 0; node_id < shown->map->count; node_id++)
    if (bl_distance_to_segment(point, shown->placement.points[node_id], shown->placement.points[node_id]) <=
        shown->radius + 3)
      return node_id;
  return BL_NO_NODE;
}

static const BlFlow *find_edge(const BlClusterFrame *shown, BlPoint point) {
  const BlFlow *nearest = NULL;
  double least = NEAR_EDGE;
  for (guint i = 0; i < MIN(shown->frame.edges->len, BL_MOST_EDGES_DRAWN); i++) {
    const BlFlow *flow = &g_array_index(shown->frame.edges, BlFrameEdge, i).flow;
    BlPoint from;
    BlPoint to;
    if (bl_cluster_frame_find_track(shown, *flow, &from, &to) &&
        bl_distance_to_segment(point, from, to) < least) {
      least = bl_distance_to_segment(point, from, to);
      nearest = flow;
    }
  }
  return nearest;
}

static BlHit hit(const BlScene *scene, const BlViewport *viewport, double x, double y) {
  g_auto(BlClusterFrame) shown = show((const Nodes *)scene, viewport);
  uint32_t node_id = find_node(&shown, (BlPoint){x, y});
  const BlFlow *flow = find_edge(&shown, (BlPoint){x, y});
  if (node_id != BL_NO_NODE)
    return (BlHit){.kind = BL_HIT_PAIR, .id = node_id + 1};
  return flow ? (BlHit){.kind = BL_HIT_PAIR, .id = flow->from + 1, .position = flow->to + 1} : (BlHit){0};
}

static char *describe_node(const BlClusterFrame *shown, const BlRecording *recording, uint32_t node_id) {
  BlFlow sums[2] = {0};
  for (guint i = 0; i < shown->frame.edges->len; i++) {
    BlFlow flow = g_array_index(shown->frame.edges, BlFrameEdge, i).flow;
    if (flow.from != flow.to && (flow.from == node_id || flow.to == node_id))
      bl_flow_add(&sums[flow.to == node_id], flow.count, flow.bytes);
  }
  GString *text = g_string_new(bl_recording_node_name(recording, node_id));
  for (int way = 0; way < 2; way++)
    g_string_append_printf(text, "\n%s other nodes: %s, %s", way ? "From" : "To",
                           bl_format_plural(sums[way].count, "message", "messages").text,
                           bl_format_bytes(sums[way].bytes).text);
  int64_t time_ns = bl_groups_epoch(shown->map->groups, shown->placement.epoch)->from_ns;
  g_autoptr(GPtrArray) groups = bl_groups_dup_names(shown->map->groups, node_id, (BlSpan){time_ns, time_ns});
  for (guint i = 0; i < groups->len; i++)
    g_string_append_printf(text, "%s%s", i ? ", " : "\nGroups: ", (const char *)groups->pdata[i]);
  g_autofree char *fit =
      node_id < recording->nodes->len ? bl_source_describe_fit(bl_recording_node(recording, node_id)) : NULL;
  if (fit)
    g_string_append_printf(text, "\nClock offset %s: %s",
                           bl_format_offset(bl_recording_node(recording, node_id)->clock_offset_ns).text,
                           fit);
  return g_string_free(text, FALSE);
}

static char *describe(const BlScene *scene, BlReader *reader, const BlViewport *viewport, double x,
                      double y) {
  const BlRecording *recording = bl_reader_get_recording(reader);
  g_auto(BlClusterFrame) shown = show((const Nodes *)scene, viewport);
  uint32_t node_id = find_node(&shown, (BlPoint){x, y});
  const BlFlow *flow = find_edge(&shown, (BlPoint){x, y});
  if (node_id != BL_NO_NODE || !flow)
    return node_id == BL_NO_NODE ? NULL : describe_node(&shown, recording, node_id);
  return g_strdup_printf("%s → %s\n%s, %s B\nFrom %s to %s", bl_recording_node_name(recording, flow->from),
                         bl_recording_node_name(recording, flow->to),
                         bl_format_plural(flow->count, "message", "messages").text,
                         bl_format_count(flow->bytes).text, bl_format_exact(shown.frame.window.from_ns).text,
                         bl_format_exact(shown.frame.window.to_ns).text);
}

static void clear(BlScene *scene) {
  bl_cluster_map_unref(((Nodes *)scene)->map);
  bl_transfer_sums_unref(((Nodes *)scene)->sums);
}

/* One frame needs only its own window, so that comes first, and the rest of the range after it. */
static BlTransferSums *fill_sums(BlReader *reader, const BlViewRequest *request) {
  const BlRecording *recording = bl_reader_get_recording(reader);
  const BlViewport *viewport = &request->viewport;
  int64_t interval_ns = 0;
  for (guint i = 0; i < recording->logs->len; i++)
    interval_ns = MAX(interval_ns, g_array_index(recording->logs, BlNode, i).interval_ns);
  BlTransferSums *sums = bl_transfer_sums_new(
      viewport->range, interval_ns,
      request->is_quick || viewport->is_exported ? bl_viewport_playhead(viewport) : BL_UNKNOWN);
  bl_transfer_sums_add_traffic(sums, reader);
  return sums;
}

static BlScene *build(BlReader *reader, const BlViewRequest *request) {
  static const BlSceneClass class = {.paint = paint, .hit = hit, .describe = describe, .clear = clear};
  const Nodes *previous = (const Nodes *)request->previous;
  bool is_current = previous && bl_transfer_sums_is_whole(previous->sums) &&
                    bl_span_equal(bl_transfer_sums_get_range(previous->sums), request->viewport.range);
  Nodes *nodes = (Nodes *)bl_scene_new(&class, sizeof(Nodes));
  nodes->map = previous ? bl_cluster_map_ref(previous->map) : bl_cluster_map_new(reader);
  nodes->sums = is_current ? bl_transfer_sums_ref(previous->sums) : fill_sums(reader, request);
  nodes->recorded = bl_reader_get_recording(reader)->nodes->len;
  nodes->node_ids = bl_recording_count_all_nodes(bl_reader_get_recording(reader));
  nodes->lacks_traffic = (bl_reader_get_recording(reader)->contents &
                          (BL_HAS_NODE_CLOCK | BL_HAS_TRAFFIC | BL_HAS_SENDS)) == BL_HAS_NODE_CLOCK;
  nodes->base.is_unfinished = !bl_transfer_sums_is_whole(nodes->sums);
  return &nodes->base;
}

const BlView bl_nodes_view = {
    .name = "nodes",
    .title = "Nodes",
    .description = "the messages between nodes, and their groups",
    .flags = bl_nodes_flags,
    .read_flags = bl_nodes_read_flags,
    .explain_lack = bl_node_traffic_explain_lack,
    .build = build,
};
