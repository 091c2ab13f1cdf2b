#include "core/import/stacks/open-frames.h"

#include "core/base/limits.h"

#include <math.h>

BlOpenFrames bl_open_frames_new(BlStackFile *file, uint32_t profile, uint32_t process) {
  return (BlOpenFrames){file,
                        {profile, process, .stack = 0},
                        g_array_new(FALSE, FALSE, sizeof(uint32_t)),
                        g_array_new(FALSE, FALSE, sizeof(uint32_t)),
                        -INFINITY};
}

void bl_open_frames_clear(BlOpenFrames *frames) {
  g_array_unref(frames->functions);
  g_array_unref(frames->stacks);
}

static void add_figure(BlOpenFrames *frames, BlMeasure measure, double weight) {
  BlStackFigure figure = frames->figure;
  figure.stack = g_array_index(frames->stacks, uint32_t, frames->stacks->len - 1);
  figure.measure = measure;
  figure.weight = weight;
  bl_stack_file_add(frames->file, figure);
}

static void go_on(BlOpenFrames *frames, double at) {
  double before = frames->now;
  const double farthest = (double)BL_MONOTONIC_CLOCK_MAX_NS / 2;
  frames->now = fmax(before, fmin(fmax(at, -farthest), farthest));
  if (frames->stacks->len > 0 && frames->now > before)
    add_figure(frames, BL_MEASURE_OWN, frames->now - before);
}

/* Of a stack that is too deep, the innermost frame replaces the last. */
void bl_open_frames_push(BlOpenFrames *frames, uint32_t function, double at) {
  go_on(frames, at);
  bl_frames_add(frames->file->frames, function);
  for (guint i = MIN(frames->functions->len, BL_MAX_STACK_DEPTH); i-- > 0;)
    bl_frames_add(frames->file->frames, g_array_index(frames->functions, uint32_t, i));
  uint32_t stack = bl_frames_take_stack(frames->file->frames);
  g_array_append_val(frames->functions, function);
  g_array_append_val(frames->stacks, stack);
  add_figure(frames, BL_MEASURE_CALLS, 1);
}

void bl_open_frames_pop(BlOpenFrames *frames, double at) {
  go_on(frames, at);
  guint depth = MAX(frames->stacks->len, 1) - 1;
  g_array_set_size(frames->functions, depth);
  g_array_set_size(frames->stacks, depth);
}
