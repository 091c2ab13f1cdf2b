/* The figures of each function, and of each call from one to another. A total counts only outermost
 * activations, so recursion counts once, and the calls of a function add up to its total. Immutable. */
#pragma once

#include "core/features/code/stack-weights.h"

typedef struct {
  uint32_t caller; /* 0 for a function's own figures */
  uint32_t function;
  BlWeights weights;
} BlCallFigures;

typedef struct {
  BlCode *code;
  const BlProfile *profile;
  int64_t total;
  GArray *functions;      /* BlCallFigures, the largest own weight first */
  GArray *calls;          /* BlCallFigures, the largest total first */
  BlWeights *of_function; /* by id */
} BlCallGraph;

BlCallGraph *bl_call_graph_new(const BlStackWeights *weights);
BlCallGraph *bl_call_graph_find(BlReader *reader, const BlProfileQuery *query);
void bl_call_graph_unref(BlCallGraph *graph);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BlCallGraph, bl_call_graph_unref)

static inline const BlCallFigures *bl_call_figures_at(const GArray *figures, guint index) {
  return &g_array_index(figures, BlCallFigures, index);
}
