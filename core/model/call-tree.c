#include "core/model/call-tree.h"

#include "core/base/limits.h"

enum { FIRST_SLOTS = 64 };

BlCallTree *bl_call_tree_new(void) {
  BlCallTree *tree = g_new(BlCallTree, 1);
  *tree = (BlCallTree){g_new0(BlCallNode, FIRST_SLOTS / 2), 1, g_new0(uint32_t, FIRST_SLOTS), FIRST_SLOTS};
  return tree;
}

void bl_call_tree_free(BlCallTree *tree) {
  g_free(tree->nodes);
  g_free(tree->slots);
  g_free(tree);
}

static void grow(BlCallTree *tree) {
  tree->nodes = g_renew(BlCallNode, tree->nodes, tree->slot_count);
  tree->slot_count *= 2;
  g_free(tree->slots);
  tree->slots = g_new0(uint32_t, tree->slot_count);
  for (uint32_t id = 1; id < tree->limit; id++)
    *bl_call_tree_slot(tree, tree->nodes[id].parent, tree->nodes[id].function) = id;
}

uint32_t bl_call_tree_child(BlCallTree *tree, uint32_t parent, uint32_t function) {
  if (tree->limit == tree->slot_count / 2)
    grow(tree);
  uint32_t *slot = bl_call_tree_slot(tree, parent, function);
  if (!*slot) {
    *slot = tree->limit++;
    tree->nodes[*slot] =
        (BlCallNode){.parent = parent, .function = function, .depth = tree->nodes[parent].depth + 1};
  }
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
