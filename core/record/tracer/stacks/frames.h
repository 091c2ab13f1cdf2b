/* Turns a copy of a stack into functions. */
#pragma once

#include "core/record/tracer/stacks/signals.h"

enum { MOST_FRAMES = 200 };

/* From the innermost out, with direct recursion folded. A frame that is no function has only a name:
 * garbage_collect, receive, skip_message, lock, tracing, or '...' for the middle of a deep stack. */
typedef struct {
  unsigned count;
  Mfa of[MOST_FRAMES];
} Frames;

/* Atoms from this one on are not trusted to exist. */
extern _Atomic uint64_t frames_atom_limit;

/* `shows_tracer` adds a frame where the sample fell within this library. */
void frames_of_sample(Frames *frames, const Sample *sample, bool shows_tracer);

/* For a process that is not on a normal scheduler. False if its stack was not whole. */
bool frames_of_stopped(Frames *frames, const ProcessCopy *process);
