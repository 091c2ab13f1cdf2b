#include "core/features/code/tracking/unwanted-calls.h"

typedef struct {
  uint32_t function;
  uint32_t caller;
  uint32_t depth; /* of the real stack beneath it */
} UnwantedCall;

static UnwantedCall *top_of(GArray *unwanted, const BlCallStack *stack) {
  while (unwanted->len > 0 && g_array_index(unwanted, UnwantedCall, unwanted->len - 1).depth > stack->depth)
    g_array_set_size(unwanted, unwanted->len - 1);
  UnwantedCall *top = unwanted->len > 0 ? &g_array_index(unwanted, UnwantedCall, unwanted->len - 1) : NULL;
  return top && top->depth == stack->depth ? top : NULL;
}

static uint32_t function_from_top(const BlCallStack *stack, uint32_t place) {
  return place < stack->depth ? stack->tree->nodes[stack->frames[stack->depth - 1 - place].node].function
                              : BL_CALLER_UNDEFINED;
}

/* An exception leaves several at once. */
static bool hide_return(GArray *unwanted, const BlCallStack *stack, uint32_t function) {
  for (const UnwantedCall *top; (top = top_of(unwanted, stack));) {
    bool is_its_own = top->caller == (function ? function : BL_CALLER_UNDEFINED);
    g_array_set_size(unwanted, unwanted->len - 1);
    if (is_its_own)
      return true;
  }
  return stack->depth == 0;
}

bool bl_unwanted_calls_hide(GArray **unwanted, const BlCallStack *stack, const BlEvent *event,
                            bool is_unwanted) {
  if (!*unwanted && !is_unwanted)
    return false;
  if (!*unwanted)
    *unwanted = g_array_new(FALSE, FALSE, sizeof(UnwantedCall));
  if (event->kind == BL_EVENT_RETURN_TO)
    return hide_return(*unwanted, stack, event->function);
  uint32_t caller = event->call.caller;
  const UnwantedCall *top = top_of(*unwanted, stack);
  bool leaves_real = !top && stack->depth > 0 && function_from_top(stack, 0) != caller &&
                     function_from_top(stack, 1) == caller;
  if (top && top->function != caller && top->caller == caller)
    g_array_set_size(*unwanted, (*unwanted)->len - 1);
  if (is_unwanted && !leaves_real)
    g_array_append_vals(*unwanted, &(UnwantedCall){event->function, caller, stack->depth}, 1);
  return is_unwanted;
}
