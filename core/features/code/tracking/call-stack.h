/* One process's call stack, rebuilt from its records.
 *
 *   call, with a caller           pops until the caller is on top, and pushes
 *   call, with a process dump     takes the dump's stack, and pushes
 *   call, with neither            pushes
 *   return_to                     pops one frame, and then until its function is on top
 *   return_from, exception_from   pops until its function is gone
 *
 * A caller or a target of return_to that is not on the stack replaces all of it, and gets the time until the
 * next traced call. After a return_from it is pushed instead. A process that does not exit keeps its stack
 * until its last record, or to the end if it is then scheduled out. */
#pragma once

#include "core/features/code/streams.h"
#include "core/model/call-tree.h"
#include "core/store/tracks/stream.h"

typedef struct {
  uint32_t node;
  uint32_t dropped; /* frames that were taken for iterations of a loop that starts here */
} BlCallFrame;

typedef struct BlCallStack BlCallStack;

/* It starts zeroed, but for the first two members. */
struct BlCallStack {
  BlCallTree *tree;
  void (*on_push)(BlCallStack *stack, BlStackEntry entry);
  BlCallFrame *frames;
  uint32_t depth;
  uint32_t capacity;
  bool has_just_left;            /* by return_from, so a return_to that follows is of the same return */
  GHashTable *dropped_functions; /* NULL until a loop is met */
};

void bl_call_stack_clear(BlCallStack *stack);

static inline uint32_t bl_call_stack_top(const BlCallStack *stack) {
  return stack->depth > 0 ? stack->frames[stack->depth - 1].node : 0;
}

/* The stack after a call of `function`, which may be a pseudo-function, with nothing pushed. */
uint32_t bl_call_stack_extend(const BlCallStack *stack, uint32_t function);

void bl_call_stack_call(BlCallStack *stack, uint32_t function);

/* As a call, but one that may be a tail call: a function that keeps coming back is taken for a loop. */
void bl_call_stack_call_blindly(BlCallStack *stack, uint32_t function);

/* Pops until the function is on top. One that is not there replaces the whole stack; 0 only empties it. */
void bl_call_stack_resume(BlCallStack *stack, uint32_t function);

/* Makes it the stack that a process dump shows. */
void bl_call_stack_assume(BlCallStack *stack, uint32_t dumped);

void bl_call_stack_return_to(BlCallStack *stack, uint32_t function);
void bl_call_stack_return_from(BlCallStack *stack, uint32_t function);
