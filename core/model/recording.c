#include "core/model/recording.h"

#include "core/base/units.h"
#include "core/base/warnings.h"

static void clear_node(gpointer node) {
  g_free(((BlNode *)node)->name);
}

BlRecording *bl_recording_new(void) {
  BlRecording *recording = g_new0(BlRecording, 1);
  recording->nodes = g_array_new(FALSE, TRUE, sizeof(BlNode));
  g_array_set_clear_func(recording->nodes, clear_node);
  recording->warnings = bl_warnings_new();
  recording->profiles = bl_profiles_new();
  return recording;
}

void bl_recording_free(BlRecording *recording) {
  g_free(recording->title);
  g_array_unref(recording->nodes);
  g_ptr_array_unref(recording->warnings);
  g_array_unref(recording->profiles);
  g_free(recording);
}

static void count_messages(BlRecording *recording) {
  recording->paired_messages = recording->unpaired_sends = recording->unpaired_receives = 0;
  for (guint id = 0; id < recording->nodes->len; id++) {
    const BlNode *node = bl_recording_node(recording, id);
    recording->paired_messages += node->paired_messages;
    recording->unpaired_sends += node->unpaired_sends;
    recording->unpaired_receives += node->unpaired_receives;
  }
  if (!(recording->contents & BL_HAS_SENDS && recording->contents & BL_HAS_RECEIVES))
    recording->paired_messages = recording->unpaired_sends = recording->unpaired_receives = BL_UNKNOWN;
}

bool bl_recording_place_nodes(BlRecording *recording) {
  int64_t zero_ns = INT64_MAX;
  recording->duration_ns = recording->schedulers = BL_UNKNOWN;
  for (guint id = 0; id < recording->nodes->len; id++) {
    BlNode *node = bl_recording_node(recording, id);
    recording->contents |= node->contents;
    if (node->schedulers > 0)
      recording->schedulers = MAX(recording->schedulers, 0) + node->schedulers;
    if (node->duration_ns == BL_UNKNOWN)
      continue;
    if (__builtin_add_overflow(node->origin_ns, node->clock_offset_ns, &node->shift_ns))
      return false;
    zero_ns = MIN(zero_ns, node->shift_ns);
  }
  for (guint id = 0; id < recording->nodes->len; id++) {
    BlNode *node = bl_recording_node(recording, id);
    if (node->duration_ns == BL_UNKNOWN)
      continue;
    if (__builtin_sub_overflow(node->shift_ns, zero_ns, &node->shift_ns) ||
        node->shift_ns >= BL_TIME_MAX - node->duration_ns)
      return false;
    recording->duration_ns = MAX(recording->duration_ns, node->shift_ns + node->duration_ns);
  }
  count_messages(recording);
  return true;
}

double bl_recording_count_samples(const BlRecording *recording) {
  double samples = -1;
  for (guint i = 0; i < recording->profiles->len; i++)
    if (bl_recording_profile(recording, i)->samples >= 0)
      samples = MAX(samples, 0) + bl_recording_profile(recording, i)->samples;
  return samples;
}

const char *bl_recording_explain_no_clock(const BlRecording *recording) {
  if (bl_recording_is_foreign(recording))
    return "its format adds everything up and keeps no times";
  for (guint id = 0; id < recording->nodes->len; id++)
    if (bl_recording_node(recording, id)->clock == BL_CLOCK_CPU)
      return "its timestamps are CPU time, which each scheduler counts for itself; record without "
             "cpu_timestamp";
  return "its records have no timestamps; record with the timestamp or monotonic_timestamp flag";
}

static char *describe_foreign(const BlRecording *recording) {
  GString *text = g_string_new(NULL);
  double samples = bl_recording_count_samples(recording);
  if (recording->profiles->len == 1)
    g_string_append(text, bl_recording_profile(recording, 0)->name);
  else
    g_string_append(text, bl_format_plural(recording->profiles->len, "profile", "profiles").text);
  if (bl_recording_is_timed(recording))
    g_string_append_printf(text, " · %s", bl_format_duration(recording->duration_ns).text);
  if (samples >= 0)
    g_string_append_printf(text, " · %s sample%s", bl_format_amount(samples).text, samples == 1 ? "" : "s");
  return g_string_free(text, FALSE);
}

char *bl_recording_describe(const BlRecording *recording) {
  if (bl_recording_is_foreign(recording))
    return describe_foreign(recording);
  GString *text = g_string_new(recording->nodes->len == 1
                                   ? bl_recording_node(recording, 0)->name
                                   : bl_format_plural(recording->nodes->len, "node", "nodes").text);
  if (bl_recording_is_timed(recording))
    g_string_append_printf(text, " · %s", bl_format_duration(recording->duration_ns).text);
  g_string_append_printf(text, " · %s · %s", bl_format_plural(recording->records, "record", "records").text,
                         bl_format_plural(recording->processes, "process", "processes").text);
  if (recording->schedulers > 0)
    g_string_append_printf(text, " · %s",
                           bl_format_plural(recording->schedulers, "scheduler", "schedulers").text);
  return g_string_free(text, FALSE);
}
