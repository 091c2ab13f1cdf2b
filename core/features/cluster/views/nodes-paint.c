#include "core/features/cluster/views/nodes-paint.h"

#include "core/base/hash.h"
#include "core/graph/contour.h"
#include "core/paint/plots.h"

#include <math.h>

enum { MOST_DOTTED_EDGES = 120, MOST_FLIGHTS_DRAWN = 400, MOST_LABELS = 40, LABEL_HEIGHT = 16 };

static bool is_crowded(const BlClusterFrame *shown) {
  return shown->map->count > 30;
}

void bl_cluster_frame_clear(BlClusterFrame *shown) {
  bl_frame_clear(&shown->frame);
  g_free(shown->placement.points);
}

bool bl_cluster_frame_find_track(const BlClusterFrame *shown, BlFlow flow, BlPoint *from, BlPoint *to) {
  if (flow.from == flow.to || MAX(flow.from, flow.to) >= shown->map->count)
    return false;
  BlPoint a = shown->placement.points[flow.from];
  BlPoint b = shown->placement.points[flow.to];
  double length = MAX(hypot(b.x - a.x, b.y - a.y), 1);
  BlPoint along = {(b.x - a.x) / length * shown->radius, (b.y - a.y) / length * shown->radius};
  *from = (BlPoint){a.x + along.x - along.y * 0.3, a.y + along.y + along.x * 0.3};
  *to = (BlPoint){b.x - along.x - along.y * 0.3, b.y - along.y + along.x * 0.3};
  return true;
}

static void paint_group(const BlClusterFrame *shown, BlPainter *painter, const bool *is_member,
                        uint32_t group) {
  g_autoptr(GArray) members = g_array_new(FALSE, FALSE, sizeof(BlPoint));
  g_autoptr(GArray) strangers = g_array_new(FALSE, FALSE, sizeof(BlPoint));
  for (uint32_t node_id = 0; node_id < shown->map->count; node_id++)
    g_array_append_val(is_member[node_id] ? members : strangers, shown->placement.points[node_id]);
  if (members->len == 0)
    return;
  /* Outlines that share a member pass it at different distances. */
  double padding = MIN(shown->placement.spacing * 0.34, 46) * (1 + 0.15 * (group % 4)) + 2;
  g_autoptr(GPtrArray) loops =
      bl_contour_trace(&(BlContourShape){members, strangers, padding, MAX(shown->radius * 1.7, 8)});
  for (guint i = 0; i < loops->len; i++) {
    const GArray *loop = loops->pdata[i];
    cairo_new_sub_path(painter->cr);
    for (guint k = 0; k < loop->len; k++)
      cairo_line_to(painter->cr, g_array_index(loop, BlPoint, k).x, g_array_index(loop, BlPoint, k).y);
    cairo_close_path(painter->cr);
  }
  cairo_set_fill_rule(painter->cr, CAIRO_FILL_RULE_EVEN_ODD);
  bl_paint_set_rgb(painter, bl_palette_rgb(group + 1), 0.1);
  cairo_fill_preserve(painter->cr);
  cairo_set_fill_rule(painter->cr, CAIRO_FILL_RULE_WINDING);
  bl_paint_set_rgb(painter, bl_palette_rgb(group + 1), 0.9);
  cairo_set_line_width(painter->cr, 1.6);
  cairo_stroke(painter->cr);
}

static void paint_groups(const BlClusterFrame *shown, BlPainter *painter, const BlViewport *viewport) {
  const GArray *all = bl_groups_epoch(shown->map->groups, shown->placement.epoch)->members;
  double x = BL_CAPTION_MARGIN;
  for (guint i = 0, rank = 0; i < all->len && rank < BL_MOST_GROUPS_DRAWN; rank++) {
    g_autofree bool *is_member = g_new0(bool, shown->map->count + 1);
    uint32_t group = g_array_index(all, BlMembership, i).group;
    for (; i < all->len && g_array_index(all, BlMembership, i).group == group; i++)
      is_member[MIN(g_array_index(all, BlMembership, i).node_id, shown->map->count)] = true;
    paint_group(shown, painter, is_member, group);
    x = bl_caption_paint_key(
        painter, (BlRect){x, viewport->height - BL_CAPTION_LINE - 2, viewport->width - x, BL_CAPTION_LINE},
        bl_palette_rgb(group + 1), shown->map->groups->names->pdata[group]);
  }
}

/* From 0 to 1. A frame's scale is the recording's, so that a lull looks like one. */
static double weigh(const BlClusterFrame *shown, const BlViewport *viewport, const BlFrameEdge *edge) {
  double full = MAX(3 * shown->map->busiest_rate * (double)bl_span_length(shown->frame.window), 6);
  if (!viewport->has_playhead)
    full = (double)g_array_index(shown->frame.edges, BlFrameEdge, 0).flow.count;
  return sqrt(MIN((double)edge->flow.count / full, 1));
}

static void paint_edges(const BlClusterFrame *shown, BlPainter *painter, const BlViewport *viewport) {
  for (guint i = MIN(shown->frame.edges->len, BL_MOST_EDGES_DRAWN); i-- > 0;) {
    const BlFrameEdge *edge = &g_array_index(shown->frame.edges, BlFrameEdge, i);
    double weight = weigh(shown, viewport, edge);
    BlPoint from;
    BlPoint to;
    if (!bl_cluster_frame_find_track(shown, edge->flow, &from, &to))
      continue;
    cairo_move_to(painter->cr, from.x, from.y);
    cairo_line_to(painter->cr, to.x, to.y);
    if (!is_crowded(shown)) {
      double angle = atan2(to.y - from.y, to.x - from.x) + G_PI - 0.35;
      cairo_rel_line_to(painter->cr, 10 * cos(angle), 10 * sin(angle));
    }
    bl_paint_set_color(painter, BL_COLOR_TEXT,
                       (is_crowded(shown) ? 0.06 : 0.12) + (is_crowded(shown) ? 0.5 : 0.7) * weight);
    cairo_set_line_width(painter->cr, is_crowded(shown) ? 1 : 1 + 1.8 * weight);
    cairo_stroke(painter->cr);
  }
}

static BlPoint paint_dot(BlPainter *painter, BlPoint from, BlPoint to, double share, double radius) {
  BlPoint dot = {from.x + (to.x - from.x) * share, from.y + (to.y - from.y) * share};
  cairo_arc(painter->cr, dot.x, dot.y, radius, 0, 2 * G_PI);
  cairo_fill(painter->cr);
  return dot;
}

/* Messages that arrive too soon to be seen are shown by dots that cross once in each window. */
static void paint_streams(const BlClusterFrame *shown, BlPainter *painter, const BlViewport *viewport) {
  double laps = (double)viewport->playhead_ns * BL_REPLAY_STEPS / BL_WINDOW_STEPS /
                (double)bl_span_length(viewport->range);
  bl_paint_set_color(painter, BL_COLOR_ACCENT, 1);
  for (guint i = 0; i < MIN(shown->frame.edges->len, MOST_DOTTED_EDGES); i++) {
    const BlFrameEdge *edge = &g_array_index(shown->frame.edges, BlFrameEdge, i);
    double phase = laps / 2 + (double)(bl_hash_with(edge->flow.from, edge->flow.to) % 1000) / 1000;
    int dots = (int)MIN(edge->unseen, 1 + (int)((is_crowded(shown) ? 1 : 4) * weigh(shown, viewport, edge)));
    BlPoint from;
    BlPoint to;
    /* Each keeps its place as others come and go. */
    for (int dot = 0; dot < dots && bl_cluster_frame_find_track(shown, edge->flow, &from, &to); dot++)
      paint_dot(painter, from, to, fmod(phase + dot * 0.382, 1), CLAMP(shown->radius * 0.2, 2, 3));
  }
}

static void paint_flight_label(BlPainter *painter, BlPoint dot, const char *label, GArray *taken) {
  BlRect box = {dot.x + 8, dot.y - LABEL_HEIGHT - 2,
                MIN(bl_text_width(painter, BL_FONT_SMALL, label), 220) + 10, LABEL_HEIGHT};
  for (guint i = 0; i < taken->len; i++) {
    BlRect other = g_array_index(taken, BlRect, i);
    if (box.x < other.x + other.width && other.x < box.x + box.width && fabs(box.y - other.y) < LABEL_HEIGHT)
      return;
  }
  g_array_append_val(taken, box);
  bl_paint_rounded_path(painter, box, 4);
  bl_paint_set_color(painter, BL_COLOR_PEAK, 1);
  cairo_fill(painter->cr);
  bl_paint_text(painter, box, (BlTextStyle){BL_FONT_SMALL, BL_COLOR_TEXT, PANGO_ALIGN_CENTER}, label);
}

static void paint_flights(const BlClusterFrame *shown, BlPainter *painter, const BlViewport *viewport) {
  g_autoptr(GArray) taken = g_array_new(FALSE, FALSE, sizeof(BlRect));
  for (guint i = 0; i < MIN(shown->frame.flights->len, MOST_FLIGHTS_DRAWN); i++) {
    const BlFlight *flight = shown->frame.flights->pdata[i];
    BlPoint from;
    BlPoint to;
    if (!bl_cluster_frame_find_track(shown, flight->flow, &from, &to))
      continue;
    bl_paint_set_color(painter, BL_COLOR_TEXT, 0.15);
    cairo_set_line_width(painter->cr, 1);
    cairo_move_to(painter->cr, from.x, from.y);
    cairo_line_to(painter->cr, to.x, to.y);
    cairo_stroke(painter->cr);
    bl_paint_set_color(painter, BL_COLOR_PLAYHEAD, 1);
    BlPoint dot = paint_dot(painter, from, to,
                            (double)(viewport->playhead_ns - flight->span.from_ns) /
                                (double)bl_span_length(flight->span),
                            CLAMP(shown->radius * 0.3, 3, 5));
    if (i < MOST_LABELS)
      paint_flight_label(painter, dot, flight->label, taken);
  }
}

static void paint_nodes(const BlClusterFrame *shown, BlPainter *painter) {
  for (uint32_t node_id = 0; node_id < shown->map->count; node_id++) {
    BlPoint point = shown->placement.points[node_id];
    bool is_absent = shown->recorded > 0 && node_id >= shown->recorded;
    BlColor color = bl_cluster_frame_has_lost(shown, node_id) ? BL_COLOR_CRITICAL : BL_COLOR_SCHEDULERS;
    bl_paint_set_color(painter, is_absent ? BL_COLOR_ALIVE : color, 1);
    paint_dot(painter, point, point, 0, shown->radius);
  }
  double room = shown->placement.spacing * 1.15;
  BlFont font = room > 110 ? BL_FONT_BOLD : BL_FONT_SMALL;
  for (uint32_t node_id = 0; room >= 30 && node_id < shown->map->count; node_id++) {
    BlPoint point = shown->placement.points[node_id];
    double width = is_crowded(shown)
                       ? room
                       : MIN(bl_text_width(painter, font, shown->map->names->pdata[node_id]) + 4, room);
    BlRect box = {round(point.x - width / 2), round(point.y + shown->radius + 1), ceil(MAX(width, 14)), 14};
    /* In a crowd, edges are pale enough to read through. */
    cairo_rectangle(painter->cr, box.x, box.y, is_crowded(shown) ? 0 : box.width, box.height);
    bl_paint_set_color(painter, BL_COLOR_BACKGROUND, 0.75);
    cairo_fill(painter->cr);
    bl_paint_text(painter, box, (BlTextStyle){font, BL_COLOR_TEXT, PANGO_ALIGN_CENTER},
                  shown->map->names->pdata[node_id]);
  }
}

void bl_cluster_frame_paint(const BlClusterFrame *shown, BlPainter *painter, const BlViewport *viewport) {
  cairo_save(painter->cr);
  cairo_set_antialias(painter->cr, is_crowded(shown) ? CAIRO_ANTIALIAS_FAST : CAIRO_ANTIALIAS_DEFAULT);
  paint_groups(shown, painter, viewport);
  paint_edges(shown, painter, viewport);
  if (viewport->has_playhead)
    paint_streams(shown, painter, viewport);
  paint_nodes(shown, painter);
  paint_flights(shown, painter, viewport);
  cairo_restore(painter->cr);
}
