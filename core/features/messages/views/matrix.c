#include "core/features/messages/views/matrix.h"

#include "core/base/units.h"
#include "core/store/tracks/stream.h"

#include <math.h>
#include <string.h>

enum { CELL_WIDTH = 76, CELL_HEIGHT = 44, MOST_SCHEDULERS = 64 };

/* Its graph is never painted: the nodes name the rows and columns, and each edge is a cell. */
static BlRect cell_at(uint32_t row, uint32_t column) {
  return (BlRect){column * CELL_WIDTH, row * CELL_HEIGHT, CELL_WIDTH - 2, CELL_HEIGHT - 2};
}

static void paint(const BlScene *scene, BlPainter *painter, const BlViewport *viewport) {
  const BlGraph *graph = ((const BlDiagram *)scene)->graph;
  const BlTextStyle bold = {BL_FONT_BOLD, BL_COLOR_TEXT, PANGO_ALIGN_CENTER};
  bl_diagram_begin_painting((const BlDiagram *)scene, painter, viewport);
  if (graph->nodes->len > 0)
    bl_paint_text(painter, cell_at(0, 0), (BlTextStyle){BL_FONT_SMALL, BL_COLOR_DIM_TEXT, PANGO_ALIGN_CENTER},
                  "from \\ to");
  for (guint i = 0; i < graph->nodes->len; i++) {
    bl_paint_text(painter, cell_at(0, i + 1), bold, bl_graph_node(graph, i)->title);
    bl_paint_text(painter, cell_at(i + 1, 0), bold, bl_graph_node(graph, i)->title);
    for (guint k = 0; k < graph->nodes->len; k++)
      bl_paint_rect(painter, cell_at(i + 1, k + 1), BL_COLOR_GRID);
  }
  for (guint i = 0; i < graph->edges->len; i++) {
    const BlGraphEdge *edge = bl_graph_edge(graph, i);
    BlRect cell = cell_at(edge->from + 1, edge->to + 1);
    bl_paint_set_color(painter, BL_COLOR_ACCENT, 0.08 + 0.62 * edge->weight);
    cairo_rectangle(painter->cr, cell.x, cell.y, cell.width, cell.height);
    cairo_fill(painter->cr);
    if (bl_scene_camera(scene, viewport).zoom > 0.45)
      bl_paint_text(painter, cell, (BlTextStyle){BL_FONT_NORMAL, BL_COLOR_TEXT, PANGO_ALIGN_CENTER},
                    edge->label);
  }
  cairo_restore(painter->cr);
}

static char *describe(const BlScene *scene, BlReader *reader, const BlViewport *viewport, double x,
                      double y) {
  const BlGraph *graph = ((const BlDiagram *)scene)->graph;
  BlPoint point = bl_diagram_point_at((const BlDiagram *)scene, viewport, x, y);
  for (guint i = 0; i < graph->edges->len; i++)
    if (bl_rect_contains(cell_at(bl_graph_edge(graph, i)->from + 1, bl_graph_edge(graph, i)->to + 1), point.x,
                         point.y))
      return g_strdup(bl_graph_edge(graph, i)->tooltip);
  return NULL;
}

/* Returns end → one more than its row. */
static GHashTable *add_schedulers(BlGraph *graph, const BlRecording *recording) {
  GHashTable *rows = g_hash_table_new(NULL, NULL);
  for (uint32_t node = 0; node < recording->nodes->len; node++) {
    const char *name = recording->nodes->len > 1 ? bl_recording_node(recording, node)->name : "";
    for (uint32_t number = 1;
         number <= bl_recording_node(recording, node)->schedulers && graph->nodes->len < MOST_SCHEDULERS;
         number++) {
      BlGraphNode row = {
          .title = bl_graph_print(graph, "%.*s%s%u", (int)strcspn(name, "@"), name, *name ? " " : "", number),
          .detail = ""};
      g_array_append_val(graph->nodes, row);
      g_hash_table_insert(rows, GUINT_TO_POINTER(node * BL_SCHEDULER_SLOTS + number),
                          GUINT_TO_POINTER(graph->nodes->len));
    }
  }
  return rows;
}

BlDiagram *bl_matrix_new(const BlRecording *recording, const BlFlows *flows) {
  static const BlSceneClass class = {
      .paint = paint, .describe = describe, .clear = bl_diagram_clear, .dup_dot = bl_diagram_dup_dot};
  BlDiagram *diagram = bl_diagram_new_of_class(&class);
  BlGraph *graph = diagram->graph;
  g_autoptr(GHashTable) rows = add_schedulers(graph, recording);
  const BlFlow *cells = (const BlFlow *)flows->between_schedulers->data;
  for (guint i = 0; i < flows->between_schedulers->len; i++) {
    guint from = GPOINTER_TO_UINT(g_hash_table_lookup(rows, GUINT_TO_POINTER(cells[i].from)));
    guint to = GPOINTER_TO_UINT(g_hash_table_lookup(rows, GUINT_TO_POINTER(cells[i].to)));
    if (!from || !to)
      continue;
    BlGraphEdge edge = {.from = from - 1,
                        .to = to - 1,
                        .label = bl_graph_print(graph, "%s", bl_format_count(cells[i].count).text),
                        .weight = sqrt((double)cells[i].count / (double)cells[0].count)};
    edge.tooltip = bl_graph_print(
        graph, "From scheduler %s to %s\n%s, mean size %s", bl_graph_node(graph, edge.from)->title,
        bl_graph_node(graph, edge.to)->title, bl_format_plural(cells[i].count, "message", "messages").text,
        bl_format_bytes(bl_mean(cells[i].bytes, cells[i].count)).text);
    g_array_append_val(graph->edges, edge);
  }
  bl_diagram_note(
      diagram,
      "Paired messages, by the schedulers that their sender and receiver last ran on. Darker is more.");
  if (recording->schedulers > MOST_SCHEDULERS)
    bl_diagram_note(diagram, "Showing the first %d of %s schedulers.", MOST_SCHEDULERS,
                    bl_format_count(recording->schedulers).text);
  if (flows->between_schedulers->len == 0)
    bl_diagram_note(diagram, "There are none in this range. They need the trace flags “send”, “receive”, "
                             "“running” and “scheduler_id”.");
  bl_diagram_set_size(diagram, (graph->nodes->len + 1) * CELL_WIDTH, (graph->nodes->len + 1) * CELL_HEIGHT);
  return diagram;
}
