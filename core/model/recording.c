#include "core/model/recording.h"

#include "core/base/limits.h"
#include "core/base/units.h"
#include "core/base/warnings.h"
#include "core/model/cluster.h"

#include <string.h>

const char *const bl_fit_names[BL_N_FITS] = {"none", "reference", "both_ways", "one_way", "measured"};
const char *const bl_clock_names[BL_N_CLOCKS] = {"wall", "monotonic", "cpu", "none"};

static void clear_node(gpointer node) {
  g_free(((BlNode *)node)->name);
}

BlRecording *bl_recording_new(void) {
  BlRecording *recording = g_new0(BlRecording, 1);
  recording->nodes = g_array_new(FALSE, TRUE, sizeof(BlNode));
  g_array_set_clear_func(recording->nodes, clear_node);
  recording->logs = g_array_new(FALSE, TRUE, sizeof(BlNode));
  g_array_set_clear_func(recording->logs, clear_node);
  recording->other_nodes = g_ptr_array_new_with_free_func(g_free);
  recording->series = bl_series_array_new();
  recording->warnings = bl_warnings_new();
  recording->profiles = bl_profiles_new();
  return recording;
}

void bl_recording_free(BlRecording *recording) {
  g_free(recording->title);
  g_array_unref(recording->nodes);
  g_array_unref(recording->logs);
  g_ptr_array_unref(recording->other_nodes);
  g_array_unref(recording->series);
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

/* A log with no clock counts from the start of the nodes, or else of the logs that have one. */
static bool find_starts(BlRecording *recording, int64_t *zero_ns) {
  int64_t start_ns = INT64_MAX;
  for (int is_clockless = 0; is_clockless <= 1; is_clockless++) {
    for (uint32_t id = 0; id < bl_recording_count_sources(recording); id++) {
      BlNode *source = bl_recording_source(recording, id);
      if (source->duration_ns == BL_UNKNOWN || (source->clock == BL_CLOCK_NONE) != is_clockless)
        continue;
      int64_t origin_ns = is_clockless && start_ns != INT64_MAX ? start_ns : source->origin_ns;
      if (__builtin_add_overflow(origin_ns, source->clock_offset_ns, &source->shift_ns))
        return false;
      *zero_ns = MIN(*zero_ns, source->shift_ns);
      if (!is_clockless && (id < recording->nodes->len || start_ns == INT64_MAX))
        start_ns = *zero_ns;
    }
  }
  return true;
}

bool bl_recording_place_nodes(BlRecording *recording) {
  int64_t zero_ns = INT64_MAX;
  recording->duration_ns = recording->schedulers = BL_UNKNOWN;
  if (!find_starts(recording, &zero_ns))
    return false;
  for (uint32_t id = 0; id < bl_recording_count_sources(recording); id++) {
    BlNode *node = bl_recording_source(recording, id);
    recording->contents |= node->contents;
    if (node->schedulers > 0 && id < recording->nodes->len)
      recording->schedulers = MAX(recording->schedulers, 0) + node->schedulers;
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

const char *bl_recording_node_name(const BlRecording *recording, uint32_t node_id) {
  return node_id < recording->nodes->len ? bl_recording_node(recording, node_id)->name
                                         : recording->other_nodes->pdata[node_id - recording->nodes->len];
}

uint32_t bl_recording_find_node(const BlRecording *recording, const char *name) {
  size_t length = strlen(name);
  uint32_t found = BL_NO_NODE;
  int short_matches = 0;
  for (uint32_t node_id = 0; node_id < bl_recording_count_all_nodes(recording); node_id++) {
    const char *known = bl_recording_node_name(recording, node_id);
    if (g_str_equal(known, name))
      return node_id;
    if (strncmp(known, name, length) == 0 && known[length] == '@' && short_matches++ == 0)
      found = node_id;
  }
  return short_matches == 1 ? found : BL_NO_NODE;
}

uint32_t bl_recording_add_node(BlRecording *recording, const char *name) {
  uint32_t node_id = bl_recording_find_node(recording, name);
  if (node_id != BL_NO_NODE || recording->other_nodes->len == BL_MAX_NODES)
    return node_id;
  g_ptr_array_add(recording->other_nodes, g_strdup(name));
  return bl_recording_count_all_nodes(recording) - 1;
}

uint32_t bl_recording_find_own_node(const BlRecording *recording, const BlNode *log) {
  uint32_t found = BL_NO_NODE;
  long double least_ns = 0;
  for (uint32_t id = 0; log->contents & BL_HAS_NODE_CLOCK && id < recording->nodes->len; id++) {
    const BlNode *node = bl_recording_node(recording, id);
    long double apart_ns = ABS((long double)node->origin_ns - log->origin_ns);
    if (g_str_equal(node->name, log->name) && (found == BL_NO_NODE || apart_ns < least_ns)) {
      found = id;
      least_ns = apart_ns;
    }
  }
  return found;
}

int64_t bl_recording_find_loss(const BlRecording *recording, uint32_t id) {
  const int64_t longest_lag_ns = 5 * BL_SECOND_NS / 2;
  const BlNode *node = bl_recording_node(recording, id);
  int64_t interval_ns = 0;
  for (guint i = 0; i < recording->logs->len; i++) {
    const BlNode *log = &g_array_index(recording->logs, BlNode, i);
    if (g_str_equal(log->name, node->name))
      interval_ns = MAX(interval_ns, log->interval_ns);
  }
  return node->facts.recorder ? node->shift_ns + node->duration_ns + interval_ns + longest_lag_ns : INT64_MAX;
}

char *bl_source_describe_fit(const BlNode *source) {
  if (source->is_offset_given)
    return g_strdup("given by the user");
  switch (source->fit) {
  case BL_FIT_REFERENCE:
    return g_strdup("the reference");
  case BL_FIT_BOTH_WAYS:
    return g_strdup_printf("to within %s", bl_format_duration(source->error_ns).text);
  case BL_FIT_MEASURED:
    return g_strdup_printf("measured to within %s", bl_format_duration(source->error_ns).text);
  case BL_FIT_ONE_WAY:
    return g_strdup("only a bound: its messages go one way");
  default:
    return g_strdup(source->clock < BL_N_AXIS_CLOCKS
                        ? "none to be had: no message is sure to tie it to another node"
                        : "none to be had: it has no clock");
  }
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
  if (recording->nodes->len == 0)
    return "it only says which nodes are in which groups";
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

bool bl_recording_knows_processes(const BlRecording *recording) {
  bool knows = recording->processes > 0;
  for (uint32_t id = 0; id < recording->nodes->len; id++)
    knows |= g_strcmp0(bl_recording_node(recording, id)->facts.recorder, "counters") != 0;
  return knows;
}

uint32_t bl_recording_count_other_logs(const BlRecording *recording) {
  uint32_t count = 0;
  for (guint i = 0; i < recording->logs->len; i++)
    count += !(g_array_index(recording->logs, BlNode, i).contents & BL_HAS_NODE_CLOCK);
  return count;
}

char *bl_recording_describe(const BlRecording *recording) {
  if (bl_recording_is_foreign(recording))
    return describe_foreign(recording);
  GString *text = g_string_new(NULL);
  if (recording->nodes->len > 0)
    g_string_append(text, recording->nodes->len == 1
                              ? bl_recording_node(recording, 0)->name
                              : bl_format_plural(recording->nodes->len, "node", "nodes").text);
  if (bl_recording_count_other_logs(recording) > 0)
    g_string_append_printf(text, "%s%s", text->len ? " · " : "",
                           bl_format_plural(bl_recording_count_other_logs(recording), "log", "logs").text);
  if (bl_recording_is_timed(recording))
    g_string_append_printf(text, " · %s", bl_format_duration(recording->duration_ns).text);
  g_string_append_printf(text, " · %s", bl_format_plural(recording->records, "record", "records").text);
  if (bl_recording_knows_processes(recording))
    g_string_append_printf(text, " · %s",
                           bl_format_plural(recording->processes, "process", "processes").text);
  if (recording->schedulers > 0)
    g_string_append_printf(text, " · %s",
                           bl_format_plural(recording->schedulers, "scheduler", "schedulers").text);
  return g_string_free(text, FALSE);
}

const BlProfile *bl_recording_find_profile(const BlRecording *recording, const char *name) {
  for (guint i = 0; i < recording->profiles->len; i++)
    if (g_str_equal(bl_recording_profile(recording, i)->name, name))
      return bl_recording_profile(recording, i);
  return NULL;
}
