#include "core/model/call-tree.h"

#include "core/base/hash.h"
#include "core/base/limits.h"

#include <string.h>

enum { FIRST_CAPACITY = 64 };

BlCallTree *bl_call_tree_new(void) {
  BlCallTree *tree = g_new(BlCallTree, 1);
  *tree = (BlCallTree){.nodes = g_new0(BlCallNode, FIRST_CAPACITY),
                       .near = g_malloc0_n(FIRST_CAPACITY, sizeof *tree->near),
                       .limit = 1,
                       .capacity = FIRST_CAPACITY,
                       .far = g_new0(uint32_t, FIRST_CAPACITY),
                       .far_capacity = FIRST_CAPACITY};
  return tree;
}

BlCallTree *bl_call_tree_copy(const BlCallTree *tree) {
  BlCallTree *copy = g_memdup2(tree, sizeof *tree);
  copy->nodes = g_memdup2(tree->nodes, tree->capacity * sizeof *tree->nodes);
  copy->near = g_memdup2(tree->near, tree->capacity * sizeof *tree->near);
  copy->far = g_memdup2(tree->far, tree->far_capacity * sizeof *tree->far);
  return copy;
}

void bl_call_tree_free(BlCallTree *tree) {
  g_free(tree->nodes);
  g_free(tree->near);
  g_free(tree->far);
  g_free(tree);
}

static uint32_t *find_far_slot(const BlCallTree *tree, uint32_t parent, uint32_t function) {
  for (uint32_t at = (uint32_t)(bl_hash_with(0, (uint64_t)parent << 24 ^ function) >> 32);; at++) {
    uint32_t *slot = &tree->far[at & (tree->far_capacity - 1)];
    if (!*slot || (tree->nodes[*slot].parent == parent && tree->nodes[*slot].function == function))
      return slot;
  }
}

/* Where the child is, or would go. */
static uint32_t *find_slot(const BlCallTree *tree, uint32_t parent, uint32_t function) {
  for (uint32_t *slot = tree->near[parent]; slot < tree->near[parent] + BL_NEAR_CHILDREN; slot++)
    if (!*slot || tree->nodes[*slot].function == function)
      return slot;
  return find_far_slot(tree, parent, function);
}

uint32_t bl_call_tree_find(const BlCallTree *tree, uint32_t parent, uint32_t function) {
  return *find_slot(tree, parent, function);
}

static void make_room(BlCallTree *tree) {
  if (tree->limit == tree->capacity) {
    tree->capacity *= 2;
    tree->nodes = g_renew(BlCallNode, tree->nodes, tree->capacity);
    tree->near = g_realloc_n(tree->near, tree->capacity, sizeof *tree->near);
  }
  if (tree->far_count < tree->far_capacity / 2)
    return;
  g_autofree uint32_t *old = tree->far;
  tree->far_capacity *= 2;
  tree->far = g_new0(uint32_t, tree->far_capacity);
  for (const uint32_t *id = old; id < old + tree->far_capacity / 2; id++)
    if (*id)
      *find_far_slot(tree, tree->nodes[*id].parent, tree->nodes[*id].function) = *id;
}

uint32_t bl_call_tree_child(BlCallTree *tree, uint32_t parent, uint32_t function) {
  make_room(tree);
  uint32_t *slot = find_slot(tree, parent, function);
  if (*slot)
    return *slot;
  tree->far_count += tree->near[parent][BL_NEAR_CHILDREN - 1] != 0;
  *slot = tree->limit++;
  tree->nodes[*slot] =
      (BlCallNode){.parent = parent, .function = function, .depth = tree->nodes[parent].depth + 1};
  memset(tree->near[*slot], 0, sizeof *tree->near);
  return *slot;
}

uint32_t bl_call_nodes_find_function(const BlCallNode *nodes, uint32_t stack, uint32_t function) {
  while (stack && nodes[stack].function != function)
    stack = nodes[stack].parent;
  return stack;
}

static uint32_t find_same_call(const BlCallNode *nodes, uint32_t stack, uint32_t function) {
  for (uint32_t id = stack; id && nodes[id].functions == nodes[stack].functions; id = nodes[id].parent)
    if (nodes[id].function == function && nodes[nodes[id].parent].function == nodes[stack].function)
      return id;
  return 0;
}

uint32_t bl_call_tree_enter(BlCallTree *tree, uint32_t parent, uint32_t function, unsigned fold_depth) {
  uint32_t id = bl_call_tree_find(tree, parent, function);
  if (!id && tree->nodes[parent].depth >= fold_depth)
    id = find_same_call(tree->nodes, parent, function);
  if (id)
    return id;
  if (tree->nodes[parent].depth >= BL_MAX_STACK_DEPTH)
    parent = tree->nodes[parent].parent;
  uint32_t earlier = bl_call_nodes_find_function(tree->nodes, parent, function);
  id = bl_call_tree_child(tree, parent, function);
  BlCallNode *node = &tree->nodes[id];
  node->recursion = earlier ? tree->nodes[earlier].recursion + 1 : 0;
  node->first_depth = earlier ? tree->nodes[earlier].first_depth : node->depth;
  node->functions = tree->nodes[parent].functions + (earlier ? 0 : 1);
  return id;
}

void bl_call_nodes_list(const BlCallNode *nodes, uint32_t stack, GArray *functions) {
  g_array_set_size(functions, nodes[stack].depth);
  for (; stack; stack = nodes[stack].parent)
    g_array_index(functions, uint32_t, nodes[stack].depth - 1) = nodes[stack].function;
}
