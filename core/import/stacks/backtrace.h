/* The lines of a stack as the VM prints it, in a process dump or for process_info's `backtrace`. */
#pragma once

#include "core/import/stacks/frames.h"

#define BL_PROGRAM_COUNTER "Program counter:"

/* Adds the line's frame, if it has one. False for a line that is no part of a backtrace. */
bool bl_backtrace_read_line(BlFrames *frames, char *line);

/* Adds the frames of the dump that a match specification took at a call. */
void bl_backtrace_read_dump(BlFrames *frames, const char *dump, size_t size);
