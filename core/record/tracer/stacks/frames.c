#include "core/record/tracer/stacks/frames.h"

#include "core/record/tracer/stacks/code-map.h"

enum { ATOM_TAG_BITS = 6 };

_Atomic uint64_t frames_atom_limit;

static bool is_same(Mfa a, Mfa b) {
  return a.module == b.module && a.function == b.function && a.arity == b.arity;
}

/* Where there are too many, the outermost are kept with the innermost. */
static void add(Frames *frames, Mfa frame) {
  frame.arity %= 256;
  if (frames->count > 0 && is_same(frames->of[frames->count - 1], frame))
    return;
  if (frames->count == MOST_FRAMES) {
    frames->of[MOST_FRAMES / 2] = (Mfa){.function = atoms.ellipsis};
    for (unsigned i = MOST_FRAMES / 2 + 1; i + 1 < MOST_FRAMES; i++)
      frames->of[i] = frames->of[i + 1];
    frames->count--;
  }
  frames->of[frames->count++] = frame;
}

static void add_name(Frames *frames, Term name) {
  add(frames, (Mfa){.function = name});
}

/* A term has a tag in its low two bits, and so may the return address of a call into the VM's shared code. A
 * frame pointer, where the VM keeps those, points into the stack. */
static bool is_return_address(const ProcessCopy *process, uintptr_t word) {
  return (word % 4 == 0 || code_map_has(word)) && word != 0 && word != stack_layout.bottom &&
         !copy_holds(process, word);
}

static size_t index_in(const Window *window, uintptr_t top) {
  return top > window->address ? (top - window->address) / sizeof(Term) : 0;
}

/* The innermost one, or 0. */
static uintptr_t find_return_address(const ProcessCopy *process, uintptr_t top) {
  const Window *window = top < process->outer.address ? &process->inner : &process->outer;
  for (size_t i = index_in(window, top); top >= window->address && i < window->count; i++)
    if (is_return_address(process, window->words[i]))
      return window->words[i];
  return 0;
}

static void add_callers(Frames *frames, const ProcessCopy *process, uintptr_t top) {
  bool has_gap = false;
  for (const Window *window = &process->inner; window;
       window = window == &process->inner ? &process->outer : NULL) {
    uintptr_t last = 0;
    Mfa caller;
    has_gap = window->count > 0 && top < window->address;
    for (size_t i = index_in(window, top); i < window->count; i++) {
      uintptr_t word = window->words[i];
      if (word == last || !is_return_address(process, word) || !code_map_find_function(word - 1, &caller))
        continue;
      caller.arity %= 256;
      if (has_gap && frames->count > 0 && !is_same(frames->of[frames->count - 1], caller))
        add_name(frames, atoms.ellipsis);
      add(frames, caller);
      has_gap = false;
      last = word;
    }
    top = window->count > 0 && top < window->address + window->count * sizeof(Term)
              ? window->address + window->count * sizeof(Term)
              : top;
  }
}

/* The pointer to it can be stale, so its words may be anything. */
static bool is_trusted(Mfa function) {
  return is_atom_word(function.module) && is_atom_word(function.function) &&
         function.module >> ATOM_TAG_BITS < frames_atom_limit &&
         function.function >> ATOM_TAG_BITS < frames_atom_limit;
}

/* `address` is in the JIT's code, or 0. If it is in no function, the innermost call says what is going on. */
static void add_all(Frames *frames, const ProcessCopy *process, uintptr_t address, uintptr_t top,
                    bool is_in_c) {
  Mfa function;
  if (code_map_find_function(address, &function)) {
    add(frames, function);
    add_callers(frames, process, top);
    return;
  }
  uintptr_t return_address = find_return_address(process, top);
  Call call = return_address ? code_map_find_call(return_address) : (Call){.kind = CALL_TO_FUNCTION};
  if (call.kind == CALL_TO_BIF)
    add(frames, call.bif);
  else if (call.kind == CALL_TO_RECEIVE)
    add_name(frames, atoms.receive);
  else if (call.kind == CALL_TO_FUNCTION && is_in_c && is_trusted(process->current))
    add(frames, process->current);
  else if (call.kind == CALL_TO_FUNCTION && is_in_c && code_map_find_function(process->resume, &function))
    add(frames, function);
  add_callers(frames, process, top);
}

void frames_of_sample(Frames *frames, const Sample *sample, bool shows_tracer) {
  const ProcessCopy *process = &sample->process;
  Registers registers = sample->native.registers;
  frames->count = 0;
  if (copy_holds(process, registers.rsp)) {
    add_all(frames, process, registers.rip, registers.rsp, false);
    return;
  }
  Unwound unwound = unwind_to_jit(&sample->native);
  registers = unwound.registers;
  if (unwound.is_in_tracer && shows_tracer)
    add_name(frames, atoms.tracing);
  else if (process->state & STATE_IN_GC)
    add_name(frames, atoms.garbage_collect);
  else if (unwound.is_in_lock && !sample->is_switching)
    add_name(frames, atoms.lock);
  if (process->state & STATE_EXITING) {
    add(frames, (Mfa){atoms.erlang, atoms.exit, 1});
    return;
  }
  if (sample->is_switching) {
    add_all(frames, process, process->resume, process->top, true);
    return;
  }
  bool is_in_rbp = copy_holds(process, registers.rbp) && code_map_keeps_stack_in_rbp(registers.rip);
  if (is_in_rbp && code_map_skips_message(registers.rip))
    add_name(frames, atoms.skip_message);
  add_all(frames, process, registers.rip ? registers.rip - 1 : 0, is_in_rbp ? registers.rbp : process->top,
          true);
}

bool frames_of_stopped(Frames *frames, const ProcessCopy *process) {
  frames->count = 0;
  if (process->outer.count == 0 || process->outer.words[process->outer.count - 1] != stack_layout.bottom)
    return false;
  add_all(frames, process, process->state & STATE_RUNNING_DIRTY ? 0 : process->resume, process->top, true);
  return true;
}
