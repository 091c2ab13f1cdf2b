#include "core/features/code/tracking/strays.h"

typedef struct {
  uint32_t function;
  uint32_t caller;
  uint32_t depth; /* of the real stack beneath it */
} Stray;

static Stray *top_of(GArray *strays, const BlCallStack *stack) {
  while (strays->len > 0 && g_array_index(strays, Stray, strays->len - 1).depth > stack->depth)
    g_array_set_size(strays, strays->len - 1);
  Stray *top = strays->len > 0 ? &g_array_index(strays, Stray, strays->len - 1) : NULL;
  return top && top->depth == stack->depth ? top : NULL;
}

static uint32_t function_from_top(const BlCallStack *stack, uint32_t place) {
  return place < stack->depth ? stack->tree->nodes[stack->frames[stack->depth - 1 - place].node].function
                              : BL_CALLER_UNDEFINED;
}

/* An exception leaves several at once. */
static bool hide_return(GArray *strays, const BlCallStack *stack, uint32_t function) {
  for (const Stray *top; (top = top_of(strays, stack));) {
    bool is_its_own = top->caller == (function ? function : BL_CALLER_UNDEFINED);
    g_array_set_size(strays, strays->len - 1);
    if (is_its_own)
      return true;
  }
  return stack->depth == 0;
}

bool bl_strays_hide(GArray **strays, const BlCallStack *stack, const BlEvent *event, bool is_stray) {
  if (!*strays && !is_stray)
    return false;
  if (!*strays)
    *strays = g_array_new(FALSE, FALSE, sizeof(Stray));
  if (event->kind == BL_EVENT_RETURN_TO)
    return hide_return(*strays, stack, event->function);
  uint32_t caller = event->call.caller;
  const Stray *top = top_of(*strays, stack);
  bool leaves_real = !top && stack->depth > 0 && function_from_top(stack, 0) != caller &&
                     function_from_top(stack, 1) == caller;
  if (top && top->function != caller && top->caller == caller)
    g_array_set_size(*strays, (*strays)->len - 1);
  if (is_stray && !leaves_real)
    g_array_append_vals(*strays, &(Stray){event->function, caller, stack->depth}, 1);
  return is_stray;
}
