#include "core/views/diagram.h"

#include "core/graph/layout.h"

#include <math.h>

enum { NOTE_HEIGHT = 18, MARGIN = 12, NODE_HEIGHT = 38, NODE_PADDING = 10, WIDEST_NODE = 520, HEAD = 9 };

BlPoint bl_diagram_point_at(const BlDiagram *diagram, const BlViewport *viewport, double x, double y) {
  BlCamera camera = bl_scene_camera(&diagram->base, viewport);
  return (BlPoint){(x - camera.x) / camera.zoom, (y - camera.y) / camera.zoom};
}

void bl_diagram_begin_painting(const BlDiagram *diagram, BlPainter *painter, const BlViewport *viewport) {
  double top = diagram->base.pinned_height;
  bl_paint_rect(painter, (BlRect){0, 0, viewport->width, viewport->height}, BL_COLOR_BACKGROUND);
  for (guint i = 0; i < diagram->notes->len; i++)
    bl_paint_text(painter, (BlRect){MARGIN, 4 + i * NOTE_HEIGHT, viewport->width - 2 * MARGIN, NOTE_HEIGHT},
                  (BlTextStyle){BL_FONT_NORMAL, BL_COLOR_DIM_TEXT, PANGO_ALIGN_LEFT},
                  diagram->notes->pdata[i]);
  BlCamera camera = bl_scene_camera(&diagram->base, viewport);
  bl_paint_push_clip(painter, (BlRect){0, top, viewport->width, viewport->height - top});
  cairo_translate(painter->cr, camera.x, camera.y);
  cairo_scale(painter->cr, camera.zoom, camera.zoom);
}

static BlRect box_of(const BlGraphNode *node) {
  return (BlRect){node->x - node->width / 2, node->y - node->height / 2, node->width, node->height};
}

static void paint_edge(BlPainter *painter, const BlGraphEdge *edge, bool has_head, bool is_lit) {
  cairo_t *cr = painter->cr;
  const BlPoint *points = (const BlPoint *)edge->curve->data;
  cairo_save(cr);
  cairo_move_to(cr, points[0].x, points[0].y);
  for (guint i = 1; i + 2 < edge->curve->len; i += 3)
    cairo_curve_to(cr, points[i].x, points[i].y, points[i + 1].x, points[i + 1].y, points[i + 2].x,
                   points[i + 2].y);
  bl_paint_set_color(painter, is_lit || edge->is_link ? BL_COLOR_ACCENT : BL_COLOR_SCHEDULERS, 1);
  cairo_set_line_width(cr, 1 + 2.5 * edge->weight);
  cairo_set_dash(cr, (const double[]){5, 4}, edge->is_link ? 2 : 0, 0);
  cairo_stroke(cr);
  const BlPoint *tip = &points[edge->curve->len - 1];
  cairo_translate(cr, tip->x, tip->y);
  cairo_rotate(cr, atan2(tip->y - tip[-1].y, tip->x - tip[-1].x));
  if (has_head) {
    cairo_move_to(cr, 2, 0);
    cairo_line_to(cr, -HEAD, -3.5 - 2 * edge->weight);
    cairo_line_to(cr, -HEAD, 3.5 + 2 * edge->weight);
    cairo_fill(cr);
  }
  cairo_restore(cr);
}

static BlRect label_box(const BlGraphEdge *edge) {
  return (BlRect){edge->label_at.x - edge->label_width / 2, edge->label_at.y - BL_EDGE_LABEL_HEIGHT / 2.0,
                  edge->label_width, BL_EDGE_LABEL_HEIGHT};
}

/* Other edges may pass through its place. */
static void paint_label(BlPainter *painter, const BlGraphEdge *edge) {
  BlRect box = label_box(edge);
  cairo_rectangle(painter->cr, box.x + NODE_PADDING / 2.0, box.y + 2, MAX(box.width - NODE_PADDING, 0),
                  box.height - 4);
  bl_paint_set_color(painter, BL_COLOR_BACKGROUND, 0.85);
  cairo_fill(painter->cr);
  bl_paint_text(painter, box, (BlTextStyle){BL_FONT_NORMAL, BL_COLOR_TEXT, PANGO_ALIGN_CENTER}, edge->label);
}

static void paint_node(BlPainter *painter, const BlGraphNode *node, bool is_lit) {
  cairo_t *cr = painter->cr;
  BlRect box = box_of(node);
  for (int layer = node->is_group; layer >= 0; layer--) {
    bl_paint_rounded_path(painter, (BlRect){box.x + 3 * layer, box.y + 3 * layer, box.width, box.height},
                          node->is_prominent ? 1 : 8);
    bl_paint_set_color(painter, BL_COLOR_BACKGROUND, 1);
    cairo_fill_preserve(cr);
    bl_paint_set_color(painter, node->is_match ? BL_COLOR_RUNNABLE : BL_COLOR_RUNNING,
                       node->is_match ? 0.6 : 0.55 * node->heat);
    cairo_fill_preserve(cr);
    bl_paint_set_color(painter, is_lit ? BL_COLOR_ACCENT : BL_COLOR_TEXT,
                       is_lit || node->is_prominent ? 1 : 0.4);
    cairo_set_line_width(cr, is_lit || node->is_prominent ? 2.5 : 1);
    cairo_stroke(cr);
  }
  BlRect line = {box.x + 4, box.y + 3, box.width - 8, 17};
  bl_paint_text(painter, line, (BlTextStyle){BL_FONT_BOLD, BL_COLOR_TEXT, PANGO_ALIGN_CENTER}, node->title);
  line.y += 16;
  bl_paint_text(painter, line, (BlTextStyle){BL_FONT_NORMAL, BL_COLOR_TEXT, PANGO_ALIGN_CENTER},
                node->detail);
}

/* Graphviz has kept each cluster's nodes together, with a margin that no other node enters. */
static void paint_cluster(BlPainter *painter, const BlGraph *graph, guint first) {
  const char *name = bl_graph_node(graph, first)->cluster;
  BlPoint low = {INFINITY, INFINITY};
  BlPoint high = {0, 0};
  for (guint i = 0; name && i < graph->nodes->len; i++) {
    BlRect box = box_of(bl_graph_node(graph, i));
    if (bl_graph_node(graph, i)->cluster != name)
      continue;
    if (i < first)
      return;
    low = (BlPoint){MIN(low.x, box.x), MIN(low.y, box.y)};
    high = (BlPoint){MAX(high.x, box.x + box.width), MAX(high.y, box.y + box.height)};
  }
  if (!name)
    return;
  BlRect area = {low.x - 12, low.y - BL_CLUSTER_MARGIN, high.x - low.x + 24,
                 high.y - low.y + BL_CLUSTER_MARGIN + 12};
  bl_paint_rounded_path(painter, area, 10);
  bl_paint_set_color(painter, BL_COLOR_GRID, 1);
  cairo_fill(painter->cr);
  bl_paint_text(painter, (BlRect){low.x, area.y + 2, high.x - low.x + 10, 18},
                (BlTextStyle){BL_FONT_NORMAL, BL_COLOR_DIM_TEXT, PANGO_ALIGN_LEFT}, name);
}

static bool is_inspected(const BlGraph *graph, uint32_t node, const BlViewport *viewport) {
  return (viewport->focus && bl_graph_node(graph, node)->actor == viewport->focus) ||
         (viewport->function && bl_graph_node(graph, node)->function == viewport->function);
}

static void paint(const BlScene *scene, BlPainter *painter, const BlViewport *viewport) {
  const BlDiagram *diagram = (const BlDiagram *)scene;
  const BlGraph *graph = diagram->graph;
  bl_diagram_begin_painting(diagram, painter, viewport);
  for (guint i = 0; i < graph->nodes->len; i++)
    paint_cluster(painter, graph, i);
  for (guint i = 0; i < graph->edges->len; i++) {
    const BlGraphEdge *edge = bl_graph_edge(graph, i);
    paint_edge(painter, edge, diagram->has_arrowheads,
               diagram->has_arrowheads &&
                   (is_inspected(graph, edge->from, viewport) || is_inspected(graph, edge->to, viewport)));
  }
  for (guint i = 0; i < graph->edges->len; i++)
    paint_label(painter, bl_graph_edge(graph, i));
  for (guint i = 0; i < graph->nodes->len; i++)
    paint_node(painter, bl_graph_node(graph, i), is_inspected(graph, i, viewport));
  cairo_restore(painter->cr);
}

static const BlGraphNode *node_at(const BlDiagram *diagram, BlPoint point) {
  for (guint i = 0; i < diagram->graph->nodes->len; i++)
    if (bl_rect_contains(box_of(bl_graph_node(diagram->graph, i)), point.x, point.y))
      return bl_graph_node(diagram->graph, i);
  return NULL;
}

static BlHit hit(const BlScene *scene, const BlViewport *viewport, double x, double y) {
  const BlDiagram *diagram = (const BlDiagram *)scene;
  const BlGraphNode *node =
      y < scene->pinned_height ? NULL : node_at(diagram, bl_diagram_point_at(diagram, viewport, x, y));
  if (!node)
    return (BlHit){0};
  if (node->function)
    return (BlHit){.kind = BL_HIT_FUNCTION, .id = node->function};
  if (node->is_rest)
    return (BlHit){.kind = BL_HIT_MORE, .id = node->toggle};
  if (node->toggle)
    return (BlHit){.kind = node->is_group ? BL_HIT_FOLD : BL_HIT_BRANCH, .id = node->toggle};
  return (BlHit){.kind = node->actor ? BL_HIT_LINK : BL_HIT_NOTHING, .id = node->actor};
}

static char *describe(const BlScene *scene, BlReader *reader, const BlViewport *viewport, double x,
                      double y) {
  const BlDiagram *diagram = (const BlDiagram *)scene;
  BlPoint point = bl_diagram_point_at(diagram, viewport, x, y);
  const BlGraphNode *node = node_at(diagram, point);
  for (guint i = 0; !node && i < diagram->graph->edges->len; i++)
    if (bl_rect_contains(label_box(bl_graph_edge(diagram->graph, i)), point.x, point.y))
      return g_strdup(bl_graph_edge(diagram->graph, i)->tooltip);
  return node ? g_strdup(node->tooltip) : NULL;
}

void bl_diagram_clear(BlScene *scene) {
  BlDiagram *diagram = (BlDiagram *)scene;
  bl_graph_free(diagram->graph);
  g_ptr_array_unref(diagram->notes);
  g_clear_pointer(&diagram->flows, bl_flows_unref);
}

char *bl_diagram_dup_dot(const BlScene *scene) {
  return bl_graph_dup_dot(((const BlDiagram *)scene)->graph);
}

BlDiagram *bl_diagram_new_of_class(const BlSceneClass *class) {
  BlDiagram *diagram = (BlDiagram *)bl_scene_new(class, sizeof(BlDiagram));
  diagram->graph = bl_graph_new();
  diagram->notes = g_ptr_array_new();
  return diagram;
}

BlDiagram *bl_diagram_new(void) {
  static const BlSceneClass class = {.paint = paint,
                                     .hit = hit,
                                     .describe = describe,
                                     .clear = bl_diagram_clear,
                                     .dup_dot = bl_diagram_dup_dot};
  return bl_diagram_new_of_class(&class);
}

static void measure(BlGraph *graph, const char *font_family) {
  cairo_surface_t *surface = cairo_image_surface_create(CAIRO_FORMAT_RGB24, 1, 1);
  cairo_t *cr = cairo_create(surface);
  g_autoptr(BlPainter) painter = bl_painter_new(cr, &bl_light_theme, font_family, 1, false);
  for (guint i = 0; i < graph->nodes->len; i++) {
    BlGraphNode *node = bl_graph_node(graph, i);
    double title = bl_text_width(painter, BL_FONT_BOLD, node->title);
    double detail = bl_text_width(painter, BL_FONT_NORMAL, node->detail);
    node->width = MIN(MAX(title, detail) + 2 * NODE_PADDING, WIDEST_NODE);
    node->height = NODE_HEIGHT;
  }
  for (guint i = 0; i < graph->edges->len; i++) {
    BlGraphEdge *edge = bl_graph_edge(graph, i);
    edge->label_width = edge->label ? bl_text_width(painter, BL_FONT_NORMAL, edge->label) + NODE_PADDING : 0;
  }
  cairo_destroy(cr);
  cairo_surface_destroy(surface);
}

void bl_diagram_set_size(BlDiagram *diagram, double width, double height) {
  diagram->base.pinned_height = 8 + diagram->notes->len * NOTE_HEIGHT;
  diagram->base.width = MAX(width, 1);
  diagram->base.height = MAX(height, 1);
}

/* Calls are read from their root down. Among processes, the busiest matters most. */
static void choose_centre(BlDiagram *diagram) {
  const BlGraph *graph = diagram->graph;
  const BlGraphNode *chosen = bl_graph_node(graph, 0);
  for (guint i = 1; !graph->is_top_down && i < graph->nodes->len; i++)
    chosen = bl_graph_node(graph, i)->heat > chosen->heat ? bl_graph_node(graph, i) : chosen;
  diagram->base.centre_x = chosen->x;
  diagram->base.centre_y = graph->is_top_down ? 0 : chosen->y;
}

BlScene *bl_diagram_finish(BlDiagram *diagram, BlReader *reader, const BlViewRequest *request) {
  measure(diagram->graph, request->font_family);
  if (bl_reader_is_ok(reader) && !bl_graph_lay_out(diagram->graph, bl_reader_get_cancellable(reader)))
    bl_diagram_note(diagram, "Graphviz failed, or took over %d s, so the nodes stand on a grid.",
                    BL_LAYOUT_LIMIT_SECONDS);
  bl_diagram_set_size(diagram, diagram->graph->width, diagram->graph->height);
  if (diagram->graph->nodes->len > 0)
    choose_centre(diagram);
  return &diagram->base;
}

static BlDiagram *draw_with(guint boxes, BlDiagramFunc draw, gpointer data) {
  BlDiagram *diagram = draw(boxes, data);
  diagram->most_boxes = boxes;
  return diagram;
}

/* Each try runs Graphviz, so it starts from as many boxes as could cover a third of the viewport. */
BlDiagram *bl_diagram_fit(const BlViewRequest *request, guint most, BlDiagramFunc draw, gpointer data) {
  enum { ROOM_FOR_A_BOX = 3 * 140 * NODE_HEIGHT, FEWEST = 2 };
  if (request->shows_all_boxes)
    return draw_with(most, draw, data);
  guint too_many =
      (guint)CLAMP(request->viewport.width * request->viewport.height / ROOM_FOR_A_BOX, FEWEST, most) + 1;
  guint enough = FEWEST - 1;
  BlDiagram *best = NULL;
  for (guint boxes = too_many - 1; enough + 1 < too_many; boxes = (enough + too_many) / 2) {
    BlDiagram *diagram = draw_with(boxes, draw, data);
    bool fits = boxes == FEWEST || bl_scene_fits(&diagram->base, &request->viewport);
    BlDiagram *worse = fits ? best : diagram;
    best = fits ? diagram : best;
    *(fits ? &enough : &too_many) = boxes;
    if (worse)
      bl_scene_unref(&worse->base);
  }
  return best;
}
