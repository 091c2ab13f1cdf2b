#include "core/record/tracer/stacks/copy.h"

#include "core/record/tracer/stacks/peek.h"

StackLayout stack_layout;
pid_t peek_pid;

bool copy_fields(ProcessCopy *copy, const uintptr_t *words) {
  copy->pid = words[0];
  copy->state = (uint32_t)(words[layout.state / 2] >> 32 * (layout.state % 2));
  copy->heap = words[layout.heap];
  copy->end = words[layout.heap + 1];
  copy->top = words[stack_layout.stack_top];
  copy->resume = words[stack_layout.resume];
  copy->current_address = words[stack_layout.current];
  copy->current = (Mfa){0};
  copy->inner.count = copy->outer.count = 0;
  return is_pid_word(copy->pid) && !(copy->state & STATE_FREE) && copy->end % sizeof(Term) == 0;
}

static void copy_window(Window *window, uintptr_t from, uintptr_t to) {
  window->address = from;
  window->count = peek_some(from, window->words, to - from) / sizeof(Term);
}

void copy_stack(ProcessCopy *copy, uintptr_t top) {
  const uintptr_t window_bytes = WINDOW_WORDS * sizeof(Term);
  if (copy->current_address && !peek(copy->current_address, &copy->current, sizeof copy->current))
    copy->current = (Mfa){0};
  if (!copy_holds(copy, top) || top % sizeof(Term) != 0)
    return;
  uintptr_t outer = copy->end - top > window_bytes ? copy->end - window_bytes : top;
  copy_window(&copy->outer, outer, copy->end);
  if (top < outer)
    copy_window(&copy->inner, top, outer - top > window_bytes ? top + window_bytes : outer);
}
