#include "core/graph/graph.h"

static void clear_edge(gpointer edge) {
  g_clear_pointer(&((BlGraphEdge *)edge)->curve, g_array_unref);
}

BlGraph *bl_graph_new(void) {
  BlGraph *graph = g_new0(BlGraph, 1);
  graph->nodes = g_array_new(FALSE, TRUE, sizeof(BlGraphNode));
  graph->edges = g_array_new(FALSE, TRUE, sizeof(BlGraphEdge));
  g_array_set_clear_func(graph->edges, clear_edge);
  graph->texts = g_string_chunk_new(4096);
  return graph;
}

void bl_graph_free(BlGraph *graph) {
  g_array_unref(graph->nodes);
  g_array_unref(graph->edges);
  g_string_chunk_free(graph->texts);
  g_free(graph);
}

const char *bl_graph_print(BlGraph *graph, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  g_autofree char *text = g_strdup_vprintf(format, arguments);
  va_end(arguments);
  return g_string_chunk_insert(graph->texts, text);
}

/* Graphviz gives a meaning to backslashes and to entities, even within quotes. */
static char *dup_escaped(const char *text) {
  GString *escaped = g_string_new(text);
  g_string_replace(escaped, "\\", "\\\\", 0);
  g_string_replace(escaped, "\"", "\\\"", 0);
  g_string_replace(escaped, "&", "&amp;", 0);
  return g_string_free(escaped, FALSE);
}

char *bl_graph_dup_dot(const BlGraph *graph) {
  GString *dot = g_string_new(NULL);
  g_string_printf(dot, "digraph beamline {\n  rankdir=%s;\n  node [shape=box, style=rounded];\n",
                  graph->is_top_down ? "TB" : "LR");
  for (guint i = 0; i < graph->nodes->len; i++) {
    const BlGraphNode *node = bl_graph_node(graph, i);
    g_autofree char *title = dup_escaped(node->title);
    g_autofree char *detail = dup_escaped(node->detail);
    g_string_append_printf(dot, "  n%u [label=\"%s\\n%s\"%s];\n", i, title, detail,
                           node->is_prominent ? ", penwidth=3" : "");
  }
  for (guint i = 0; i < graph->edges->len; i++) {
    const BlGraphEdge *edge = bl_graph_edge(graph, i);
    g_autofree char *label = dup_escaped(edge->label);
    g_string_append_printf(dot, "  n%u -> n%u [label=\"%s\"%s];\n", edge->from, edge->to, label,
                           edge->is_link ? ", style=dashed, dir=none, constraint=false" : "");
  }
  return g_string_free(g_string_append(dot, "}\n"), FALSE);
}
