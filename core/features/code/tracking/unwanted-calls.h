/* Hides calls that the recorder traced only because their module had just been loaded. Each such call that is
 * not a tail call has a `return_to` of its own, which has to be hidden with it. */
#pragma once

#include "core/features/code/tracking/call-stack.h"
#include "core/model/event.h"

/* `unwanted` is one process's, and starts as NULL. Returns whether the stack is to ignore the event. */
bool bl_unwanted_calls_hide(GArray **unwanted, const BlCallStack *stack, const BlEvent *event,
                            bool is_unwanted);
