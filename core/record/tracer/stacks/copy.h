/* Copies of a process's stack, taken while it may change or be freed. They are only ever searched for return
 * addresses, and never leave the VM. A signal handler may take them. */
#pragma once

#include "core/record/tracer/layout.h"

/* Words of a Process and of a scheduler, as stack-test.c found them. */
typedef struct {
  unsigned words; /* so many of a Process hold all that is read */
  unsigned stack_top;
  unsigned resume;          /* where it goes on, while it is not running */
  unsigned current;         /* points to the Mfa of the NIF or the BIF that it is in */
  unsigned running_process; /* of a scheduler */
  intptr_t scheduler_slot;  /* bytes from the thread pointer to the thread's pointer to its scheduler */
  uintptr_t bottom;         /* the return address that ends every stack */
} StackLayout;

extern StackLayout stack_layout;

enum { MOST_PROCESS_WORDS = 256, WINDOW_WORDS = 512 };

/* As the VM keeps it. Only the low byte of the arity counts. */
typedef struct {
  Term module;
  Term function;
  uintptr_t arity;
} Mfa;

static inline bool is_atom_word(Term word) {
  return (word & 0x3f) == 0x0b && word >> 32 == 0;
}

static inline bool is_pid_word(Term word) {
  return (word & 0xf) == 0x3;
}

typedef struct {
  uintptr_t address;
  size_t count;
  uintptr_t words[WINDOW_WORDS];
} Window;

/* A stack grows down from the end of the heap's block. Of a deep one, only the two ends are copied. */
typedef struct {
  Term pid;
  uint32_t state;
  uintptr_t heap;
  uintptr_t end;
  uintptr_t top; /* as last stored, which a running process does only around some calls into C */
  uintptr_t resume;
  uintptr_t current_address;
  Mfa current;
  Window inner;
  Window outer;
} ProcessCopy;

/* From the first words of a Process. False if they are not one's. */
bool copy_fields(ProcessCopy *copy, const uintptr_t *words);

static inline bool copy_holds(const ProcessCopy *copy, uintptr_t address) {
  return address >= copy->heap && address < copy->end;
}

/* The stack from `top` on, and the current function. */
void copy_stack(ProcessCopy *copy, uintptr_t top);

static inline uintptr_t thread_pointer(void) {
  uintptr_t pointer = 0;
#ifdef __x86_64__
  __asm__("mov %%fs:0, %0" : "=r"(pointer));
#endif
  return pointer;
}
