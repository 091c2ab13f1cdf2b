/* A scene that is panned and zoomed under a few lines of notes: a laid-out graph, or a matrix. */
#pragma once

#include "core/features/messages/flows.h"
#include "core/graph/graph.h"
#include "core/views/view.h"

typedef struct {
  BlScene base;
  BlGraph *graph;   /* It also holds the notes' texts. */
  GPtrArray *notes; /* the legend, and what was left out */
  BlFlows *flows;   /* kept for the next scene; may be NULL */
  guint most_boxes; /* that bl_diagram_fit() drew it for */
  bool has_arrowheads;
} BlDiagram;

BlDiagram *bl_diagram_new(void);

/* For a scene that paints something else than its graph. */
BlDiagram *bl_diagram_new_of_class(const BlSceneClass *class);
void bl_diagram_clear(BlScene *scene);
char *bl_diagram_dup_dot(const BlScene *scene);

#define bl_diagram_note(diagram, ...)                                                                        \
  g_ptr_array_add((diagram)->notes, (gpointer)bl_graph_print((diagram)->graph, __VA_ARGS__))

/* After the last note. */
void bl_diagram_set_size(BlDiagram *diagram, double width, double height);

/* Measures the nodes, and lays the graph out. */
BlScene *bl_diagram_finish(BlDiagram *diagram, BlReader *reader, const BlViewRequest *request);

/* The diagram with the most boxes, up to `most`, that can be read whole in the request's viewport. `draw`
 * gives a finished one with at most so many. */
typedef BlDiagram *(*BlDiagramFunc)(guint boxes, gpointer data);
BlDiagram *bl_diagram_fit(const BlViewRequest *request, guint most, BlDiagramFunc draw, gpointer data);

/* Paints the background and the notes, then saves the context and moves it under the camera. */
void bl_diagram_begin_painting(const BlDiagram *diagram, BlPainter *painter, const BlViewport *viewport);
BlPoint bl_diagram_point_at(const BlDiagram *diagram, const BlViewport *viewport, double x, double y);
