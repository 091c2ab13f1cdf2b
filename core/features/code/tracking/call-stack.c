#include "core/features/code/tracking/call-stack.h"
#include "core/features/code/streams.h"

enum { FOLD_DEPTH = 256, ITERATIONS_OF_A_LOOP = 32, FIRST_CAPACITY = 16 };

void bl_call_stack_clear(BlCallStack *stack) {
  g_clear_pointer(&stack->frames, g_free);
  g_clear_pointer(&stack->dropped_functions, g_hash_table_unref);
  stack->depth = stack->capacity = 0;
}

static uint32_t function_at(const BlCallStack *stack, uint32_t index) {
  return stack->tree->nodes[stack->frames[index].node].function;
}

uint32_t bl_call_stack_extend(const BlCallStack *stack, uint32_t function) {
  uint32_t top = bl_call_stack_top(stack);
  uint32_t known = bl_call_tree_find(stack->tree, top, function);
  return G_LIKELY(known) ? known : bl_call_tree_enter(stack->tree, top, function, FOLD_DEPTH);
}

static void push(BlCallStack *stack, BlCallFrame frame, BlStackEntry entry) {
  if (G_UNLIKELY(stack->depth == stack->capacity)) {
    stack->capacity = MAX(2 * stack->capacity, FIRST_CAPACITY);
    stack->frames = g_renew(BlCallFrame, stack->frames, stack->capacity);
  }
  stack->frames[stack->depth++] = frame;
  stack->has_just_left = false;
  stack->on_push(stack, entry);
}

void bl_call_stack_call(BlCallStack *stack, uint32_t function) {
  push(stack, (BlCallFrame){bl_call_stack_extend(stack, function), 0}, BL_ENTRY_CALL);
}

/* Drops the frames from `first` on, as a tail call would have. Returns how many that loop has dropped. */
static uint32_t drop_turn(BlCallStack *stack, uint32_t first) {
  uint64_t dropped = 0;
  if (!stack->dropped_functions)
    stack->dropped_functions = g_hash_table_new(NULL, NULL);
  for (; stack->depth > first; stack->depth--) {
    g_hash_table_add(stack->dropped_functions, GUINT_TO_POINTER(function_at(stack, stack->depth - 1)));
    dropped += 1 + (uint64_t)stack->frames[stack->depth - 1].dropped;
  }
  return (uint32_t)MIN(dropped, UINT32_MAX);
}

void bl_call_stack_call_blindly(BlCallStack *stack, uint32_t function) {
  BlCallFrame frame = {bl_call_stack_extend(stack, function), 0};
  const BlCallNode *node = &stack->tree->nodes[frame.node];
  uint32_t first = node->first_depth - 1U;
  /* Beyond the fold depth a node's recursion no longer grows. */
  if (node->recursion > 0 && first < stack->depth &&
      (stack->frames[first].dropped > 0 || node->recursion >= ITERATIONS_OF_A_LOOP ||
       stack->depth >= FOLD_DEPTH)) {
    frame.dropped = drop_turn(stack, first);
    frame.node = bl_call_stack_extend(stack, function);
  }
  push(stack, frame, BL_ENTRY_CALL);
}

/* What was taken for a loop was recursion if a return comes back into it. */
static bool returns_into_loop(BlCallStack *stack, uint32_t function) {
  uint32_t dropped = stack->frames[stack->depth].dropped;
  if (G_LIKELY(dropped == 0) || !g_hash_table_contains(stack->dropped_functions, GUINT_TO_POINTER(function)))
    return false;
  push(stack, (BlCallFrame){bl_call_stack_extend(stack, function), dropped - 1}, BL_ENTRY_INFERRED);
  return true;
}

void bl_call_stack_resume(BlCallStack *stack, uint32_t function) {
  while (stack->depth > 0 && function_at(stack, stack->depth - 1) != function) {
    stack->depth--;
    if (returns_into_loop(stack, function))
      return;
  }
  if (stack->depth == 0 && function)
    push(stack, (BlCallFrame){bl_call_stack_extend(stack, function), 0}, BL_ENTRY_INFERRED);
}

void bl_call_stack_assume(BlCallStack *stack, uint32_t dumped) {
  g_autoptr(GArray) functions = g_array_new(FALSE, FALSE, sizeof(uint32_t));
  bl_call_nodes_list(stack->tree->nodes, dumped, functions);
  uint32_t shared = 0;
  while (shared < MIN(stack->depth, functions->len) &&
         function_at(stack, shared) == g_array_index(functions, uint32_t, shared))
    shared++;
  for (stack->depth = shared; stack->depth < functions->len;)
    push(stack,
         (BlCallFrame){bl_call_stack_extend(stack, g_array_index(functions, uint32_t, stack->depth)), 0},
         BL_ENTRY_INFERRED);
}

/* The tree tells in bounded time, however deep the stack is. */
static bool holds(const BlCallStack *stack, uint32_t function) {
  return bl_call_nodes_find_function(stack->tree->nodes, bl_call_stack_top(stack), function) != 0;
}

void bl_call_stack_return_to(BlCallStack *stack, uint32_t function) {
  if (stack->depth > 0 && !stack->has_just_left) {
    stack->depth--;
    if (returns_into_loop(stack, function))
      return;
  }
  /* Frames that end with a return_from are still there until it comes. */
  if (stack->has_just_left && function && !holds(stack, function))
    push(stack, (BlCallFrame){bl_call_stack_extend(stack, function), 0}, BL_ENTRY_INFERRED);
  stack->has_just_left = false;
  bl_call_stack_resume(stack, function);
}

void bl_call_stack_return_from(BlCallStack *stack, uint32_t function) {
  if (!holds(stack, function))
    return;
  while (stack->depth > 0 && function_at(stack, --stack->depth) != function)
    continue;
  stack->has_just_left = true;
}
