/* Turns the names that other tools give to frames into functions, and collects them into a stack. */
#pragma once

#include "core/model/definitions.h"

typedef struct BlFrames BlFrames;

BlFrames *bl_frames_new(BlDefinitions *definitions);
void bl_frames_free(BlFrames *frames);

/* Erlang's if it is spelled `m:f/1`, `$m:f/1` or `{m,f,1}`, and otherwise native code in `object`. */
uint32_t bl_frames_function(BlFrames *frames, const char *name, const char *object);

/* As bl_frames_function(), but for a name among Erlang's, where `suspend` and the like are pseudo-functions.
 */
uint32_t bl_frames_erlang_function(BlFrames *frames, const char *name);

/* As that, but also for a name as Elixir or Beamline shows it: `Shop.total/1`, `:lists.sum/1`, `m:odd
 * name/0`. */
uint32_t bl_frames_shown_function(BlFrames *frames, const char *name);

uint32_t bl_frames_thread(BlFrames *frames, const char *name);

/* Frames are added from the innermost out. */
void bl_frames_add(BlFrames *frames, uint32_t function);

/* A symbol as perf and the probes print it: it may end in an offset, and `a->b` is b inlined into a. */
void bl_frames_add_symbol(BlFrames *frames, char *symbol, const char *object);

guint bl_frames_count(const BlFrames *frames);

/* Gives the stack of what has been added, and starts afresh. */
uint32_t bl_frames_take_stack(BlFrames *frames);
