/* Turns the openings and closings of one thread's frames, in time order, into the calls and the own time of
 * stacks. */
#pragma once

#include "core/import/stacks/stack-file.h"

typedef struct {
  BlStackFile *file;
  BlStackFigure figure; /* with the profile and the process */
  GArray *functions;    /* uint32_t: those that are open */
  GArray *stacks;       /* uint32_t: one for each of them */
  double now;
} BlOpenFrames;

BlOpenFrames bl_open_frames_new(BlStackFile *file, uint32_t profile, uint32_t process);
void bl_open_frames_clear(BlOpenFrames *frames);

void bl_open_frames_push(BlOpenFrames *frames, uint32_t function, double at);

/* Closes the innermost, if there is one. */
void bl_open_frames_pop(BlOpenFrames *frames, double at);
