/* Chooses the part of a call graph that can be read. */
#pragma once

#include "core/features/code/call-graph.h"

enum { BL_MOST_PRUNED = 60 };

typedef struct {
  GArray *functions; /* BlCallFigures, the largest total first */
  GArray *calls;     /* BlCallFigures, between those */
  guint candidates;  /* how many functions qualified, of which the smallest may have been left out */
} BlPrunedGraph;

/* Those whose total is at least `threshold` of all. With a `focus`, that function, its callers and callees
 * from that share of its own total up, and its heaviest path to a root. Of more than `most`, it keeps those
 * with the most own weight, and their nearest callers. */
BlPrunedGraph bl_call_graph_prune(const BlCallGraph *graph, double threshold, uint32_t focus, guint most);
void bl_pruned_graph_clear(BlPrunedGraph *pruned);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(BlPrunedGraph, bl_pruned_graph_clear)
