/* The stacks of a query as a flame graph arranges them. Immutable. */
#pragma once

#include "core/features/code/stack-weights.h"

typedef struct {
  bool keeps_recursion;  /* Otherwise a function that is called again goes back to its outer frame. */
  bool is_inverted;      /* the innermost frames first */
  bool merges_namesakes; /* from different objects */
} BlFlameShape;

typedef struct {
  BlCode *code;
  BlCallTree *tree;
  BlWeights *of_node;
  /* A node's children follow each other here, from its own first_child to the next node's: by name, or in an
   * inverted tree the heaviest first. */
  uint32_t *children;
  uint32_t *first_child;
} BlFlameTree;

/* An inverted tree stops at callers that have under a 50,000th of the weight. */
BlFlameTree *bl_flame_tree_new(const BlStackWeights *weights, BlFlameShape shape);
void bl_flame_tree_unref(BlFlameTree *flame);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BlFlameTree, bl_flame_tree_unref)

static inline int64_t bl_flame_total(const BlFlameTree *flame, uint32_t node) {
  return flame->of_node[node].of[BL_MEASURE_TOTAL];
}

static inline const BlCodeFunction *bl_flame_function(const BlFlameTree *flame, uint32_t node) {
  return &flame->code->functions[flame->tree->nodes[node].function];
}
