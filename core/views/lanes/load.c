#include "core/views/lanes/load.h"

#include "core/features/code/stack-chart.h"
#include "core/features/scheduling/streams.h"
#include "core/views/lanes/sampled.h"

#define STATE_LAYERS                                                                                         \
  {                                                                                                          \
    {BL_LOAD_RUNNING, BL_COLOR_RUNNING}, {BL_LOAD_ACTIVE, BL_COLOR_ACTIVE},                                  \
        {BL_LOAD_RUNNABLE, BL_COLOR_RUNNABLE}, {BL_LOAD_PORTS, BL_COLOR_PORTS},                              \
  }

const BlStackStyle bl_samples_style = {1, {{0, BL_COLOR_RUNNING}}, false, 0};

BlCoverage *bl_load_sample(BlReader *reader, const BlViewRequest *request, BlSampler *sampler) {
  if (bl_recording_is_foreign(bl_reader_get_recording(reader)))
    return bl_samples_cover(reader, NULL, request->profile.index, sampler);
  for (uint32_t node = 0; node < bl_reader_get_recording(reader)->nodes->len; node++) {
    bl_track_sample(reader, bl_load_track(node), sampler);
    bl_sampled_load_add(reader, node, sampler);
  }
  return bl_sampler_take(sampler);
}

bool bl_load_has_states(const BlRecording *recording) {
  return recording->contents & (BL_HAS_RUNS | BL_HAS_PROCESS_PROFILE | BL_HAS_PORT_ACTIVITY) ||
         bl_sampled_load_matters(recording);
}

const BlStackStyle *bl_load_style(const BlRecording *recording, bool with_peak) {
  static const BlStackStyle alive = {1, {{BL_LOAD_ALIVE, BL_COLOR_ALIVE}}, false, 0};
  static const BlStackStyle states[] = {{4, STATE_LAYERS, false, BL_LOAD_UNTRACED},
                                        {4, STATE_LAYERS, true, BL_LOAD_UNTRACED}};
  if (bl_recording_is_foreign(recording))
    return &bl_samples_style;
  /* The peaks of several nodes do not add up. */
  return bl_load_has_states(recording)
             ? &states[with_peak && recording->nodes->len == 1 &&
                       recording->contents & (BL_HAS_RUNS | BL_HAS_PROCESS_PROFILE | BL_HAS_PORT_ACTIVITY)]
             : &alive;
}
