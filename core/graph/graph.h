/* A graph to be laid out and painted. It owns its texts. Positions are in pixels, with y downwards. */
#pragma once

#include <gio/gio.h>
#include <stdbool.h>
#include <stdint.h>

enum { BL_CLUSTER_MARGIN = 22 };

typedef struct {
  const char *title;
  const char *detail;
  const char *tooltip;
  double heat; /* from 0 to 1 */
  bool is_prominent;
  bool is_group;
  bool is_match;
  bool is_rest;        /* It stands for the children that have no room, of the branch in `toggle`. */
  uint32_t actor;      /* that a click inspects, or 0 */
  uint32_t function;   /* likewise */
  uint32_t toggle;     /* the key of the branch or fold that a click opens or closes, or 0 */
  const char *cluster; /* the name of the box that it shares with others, by its address; or NULL */
  double x, y;         /* of its centre */
  double width, height;
} BlGraphNode;

typedef struct {
  double x, y;
} BlPoint;

typedef struct {
  uint32_t from, to;
  const char *label;
  const char *tooltip;
  double weight; /* from 0 to 1 */
  bool is_link;  /* which has no direction, and does not rank its nodes */
  GArray *curve; /* BlPoint: a start, and then three for each cubic Bézier */
  BlPoint label_at;
  double label_width;
} BlGraphEdge;

typedef struct {
  GArray *nodes;
  GArray *edges;
  double width, height;
  bool is_top_down; /* else from left to right */
  GStringChunk *texts;
} BlGraph;

BlGraph *bl_graph_new(void);
void bl_graph_free(BlGraph *graph);

const char *bl_graph_print(BlGraph *graph, const char *format, ...) G_GNUC_PRINTF(2, 3);

static inline BlGraphNode *bl_graph_node(const BlGraph *graph, uint32_t index) {
  return &g_array_index(graph->nodes, BlGraphNode, index);
}

static inline BlGraphEdge *bl_graph_edge(const BlGraph *graph, uint32_t index) {
  return &g_array_index(graph->edges, BlGraphEdge, index);
}

/* With its texts, for other tools. */
char *bl_graph_dup_dot(const BlGraph *graph);
