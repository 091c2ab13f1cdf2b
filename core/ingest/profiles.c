#include "core/ingest/profiles.h"

#include <math.h>

static void describe_trace(BlRecording *recording) {
  bool has_calls = false;
  BlProfile profile = {.shape = BL_SHAPE_TRACE, .unit = BL_UNIT_CALLS, .has_calls = true, .samples = -1};
  for (guint id = 0; id < recording->nodes->len; id++) {
    const BlNode *node = bl_recording_node(recording, id);
    bool is_timed = node->contents & BL_HAS_CALLS && node->duration_ns != BL_UNKNOWN;
    has_calls |= (node->contents & BL_HAS_CALLS) != 0;
    profile.is_timed |= is_timed;
    if (is_timed && node->contents & BL_HAS_RETURNS)
      profile.unit = BL_UNIT_NS;
  }
  if (!has_calls)
    return;
  profile.name = g_strdup("calls");
  g_array_append_val(recording->profiles, profile);
}

/* As many as leave room for the sum of all its weights. */
static unsigned choose_decimals(const BlProfile *profile, const BlProfileCounts *seen) {
  unsigned decimals = seen->has_fractions && profile->unit != BL_UNIT_NS ? BL_MAX_DECIMALS : 0;
  while (decimals > 0 && seen->weight * pow(10, decimals) > (double)BL_TIME_MAX)
    decimals--;
  return decimals;
}

static bool is_on_an_axis(const BlRecording *recording, const BlProfileCounts *seen) {
  for (guint id = 0; id < recording->nodes->len; id++) {
    const BlNode *node = bl_recording_node(recording, id);
    if (node->contents & BL_HAS_SAMPLES && node->clock < BL_N_AXIS_CLOCKS && seen->figures[node->clock] > 0)
      return true;
  }
  return false;
}

void bl_profiles_describe(BlRecording *recording, const BlInputCounts *input_counts,
                          const BlDefinitions *definitions) {
  describe_trace(recording);
  const GArray *defined = bl_definitions_get_profiles(definitions);
  for (guint i = 0; i < defined->len; i++) {
    BlProfile profile = g_array_index(defined, BlProfile, i);
    const BlProfileCounts *seen = &input_counts->profiles[profile.id];
    profile.name = g_strdup(profile.name);
    profile.decimals = choose_decimals(&profile, seen);
    profile.has_calls = seen->has_calls;
    profile.is_timed = is_on_an_axis(recording, seen);
    profile.samples = profile.shape == BL_SHAPE_STACKS && !profile.has_calls ? profile.samples : -1;
    g_array_append_val(recording->profiles, profile);
  }
}
