/* Has each scheduler's thread copy its own stacks, in a signal handler, whenever it has used so much CPU
 * time.
 *
 * The handler takes no lock, allocates nothing, and reads the VM's memory only through the kernel. It uses a
 * real-time signal that nobody else does, so every other handler stays as it is. */
#pragma once

#include "core/record/tracer/stacks/copy.h"
#include "core/record/tracer/stacks/unwind.h"

typedef struct {
  _Atomic unsigned use;
  int64_t time_ns;   /* on CLOCK_MONOTONIC */
  int64_t cpu_ns;    /* of the thread, since its last sample */
  bool is_switching; /* The scheduler is between two runs, and the process is the one that it ran before. */
  ProcessCopy process;
  NativeStack native; /* only its registers, while the thread is on the Erlang stack */
} Sample;

/* Whether this thread has a stack for handlers. On the Erlang stack one would overwrite the heap. */
bool signals_have_a_stack(void);

/* Installs the handler, with room for samples at this rate. */
bool signals_open(unsigned rate);

/* For the self-test: this thread takes a sample now. */
void signals_raise(void);

bool signals_start_clocks(unsigned rate);

/* Gives each sample that has been taken since the last call. */
void signals_drain(void (*take)(const Sample *sample, void *data), void *data);

/* Whether a dirty CPU scheduler is running the Process at this address. */
bool signals_is_on_dirty_cpu(uintptr_t process);

/* No signal comes after this, but a handler may still be under way. */
void signals_stop(void);
bool signals_are_at_rest(void);

/* Once they are at rest. It leaves the signal as it was found. */
void signals_release(void);

int64_t clock_ns(int clock);

/* The Process that a scheduler runs now, or 0. */
uintptr_t signals_peek_process(uintptr_t scheduler);
