/* Follows a copy of a C stack back to the JIT's code, by the call frame information in .eh_frame. The
 * unwinders of the C library work only on the stack that they run on, and nothing else can be expected inside
 * a VM. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { NATIVE_STACK_WORDS = 1024 };

typedef struct {
  uintptr_t rip;
  uintptr_t rsp;
  uintptr_t rbp;
} Registers;

typedef struct {
  Registers registers;
  size_t count;
  uintptr_t words[NATIVE_STACK_WORDS]; /* from rsp on */
} NativeStack;

typedef struct {
  Registers registers; /* at the return into the JIT's code; all 0 if that was not reached */
  bool is_in_tracer;   /* A frame on the way was this library's. */
  bool is_in_lock;     /* It was waiting for one of the VM's locks, or waking those who were. */
} Unwound;

Unwound unwind_to_jit(const NativeStack *stack);
