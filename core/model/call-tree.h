/* Call stacks as a tree: a stack is the id of its innermost frame's node. Node 0 is the empty stack, and a
 * node's id is larger than its parent's, so one pass over the ids adds up or hands down anything. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct {
  uint32_t parent;
  uint32_t function;
  uint16_t depth;
  /* Only bl_call_tree_enter() fills in these. */
  uint16_t recursion;   /* how often its function stands further out */
  uint16_t first_depth; /* where its function stands first */
  uint16_t functions;   /* how many different ones the stack has */
} BlCallNode;

enum { BL_NEAR_CHILDREN = 4 };

/* A node's first few children are listed beside it, where a large tree does not miss the cache. */
typedef struct {
  BlCallNode *nodes;
  uint32_t (*near)[BL_NEAR_CHILDREN];
  uint32_t limit; /* one more than the largest id */
  uint32_t capacity;
  /* The other children, by a hash of parent and function. */
  uint32_t *far;
  uint32_t far_count;
  uint32_t far_capacity; /* a power of two */
} BlCallTree;

BlCallTree *bl_call_tree_new(void);
BlCallTree *bl_call_tree_copy(const BlCallTree *tree);
void bl_call_tree_free(BlCallTree *tree);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BlCallTree, bl_call_tree_free)

/* 0 if there is no such node. */
uint32_t bl_call_tree_find(const BlCallTree *tree, uint32_t parent, uint32_t function);

/* Finds or adds it. */
uint32_t bl_call_tree_child(BlCallTree *tree, uint32_t parent, uint32_t function);

/* The stack after a call. From `fold_depth` on, a call that the stack already holds goes back to that node,
 * so recursion of any depth takes few nodes. The stack then keeps its set of functions and its last caller,
 * so no figure of a function or of a call changes. */
uint32_t bl_call_tree_enter(BlCallTree *tree, uint32_t parent, uint32_t function, unsigned fold_depth);

/* The innermost node of the stack that has this function, or 0. */
uint32_t bl_call_nodes_find_function(const BlCallNode *nodes, uint32_t stack, uint32_t function);

/* Makes `functions` (uint32_t) the stack's, from the outermost in. */
void bl_call_nodes_list(const BlCallNode *nodes, uint32_t stack, GArray *functions);
