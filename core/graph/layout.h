/* Layout by Graphviz. It is not thread-safe and cannot be cancelled, so it runs in a child process: this
 * same program, or the one in BEAMLINE_LAYOUT_PROGRAM. The child gets sizes and no text of the recording. */
#pragma once

#include "core/graph/graph.h"

#include <stdio.h>

#define BL_LAYOUT_COMMAND "lay-out-graph"

enum { BL_LAYOUT_LIMIT_SECONDS = 5, BL_EDGE_LABEL_HEIGHT = 15 };

/* The nodes and labels have their sizes. If Graphviz fails or takes too long this returns false, with the
 * nodes on a grid and the edges straight. */
bool bl_graph_lay_out(BlGraph *graph, GCancellable *cancellable);

/* The child's side: DOT in, Graphviz's plain format out. */
bool bl_graph_serve_layout(FILE *input, FILE *output);
