/* Chooses what of a range can be replayed, and checks that replay against what really happened. */
#include "core/features/what-if/prediction.h"

#include "core/features/budget/bursts.h"

#include <math.h>

#define LARGEST_ERROR 0.1
#define SHORTEST_BURST_NS (50 * BL_MILLISECOND_NS)

/* This bounds the memory, at about 50 bytes for each. */
#define MOST_RECORDS 12e6

/* A burst has to hold this many of its slower requests, end to end. */
enum { FEWEST_REQUESTS_IN_A_BURST = 5 };

const char *bl_baseline_explain_lack(const BlRecording *recording) {
  if (recording->nodes->len == 0 || !bl_recording_is_timed(recording) || !(recording->contents & BL_HAS_RUNS))
    return "A replay needs every run of every process, which beamline record takes with no options. A trace "
           "file "
           "needs the flags running and timestamp.";
  for (uint32_t id = 0; id < recording->nodes->len; id++) {
    BlContents contents = bl_recording_node(recording, id)->contents;
    bool has_messages =
        contents & BL_HAS_MESSAGES_TRACED || (contents & BL_HAS_SENDS && contents & BL_HAS_RECEIVES);
    if (contents & BL_HAS_RUNS && !has_messages)
      return "It does not say what woke each process. A replay needs the messages, which beamline record "
             "takes with "
             "no options. A trace file needs the flags send and 'receive'.";
    if (contents & BL_HAS_RUNS && !(contents & BL_HAS_SCHEDULER_RUNS))
      return "It does not say how many schedulers there were. A trace file needs the flag scheduler_id.";
  }
  return NULL;
}

/* The longest stretch in which every node was traced. */
static BlSpan find_longest_burst(BlReader *reader, BlSpan range) {
  g_autoptr(GArray) common = g_array_append_vals(g_array_new(FALSE, FALSE, sizeof(BlSpan)), &range, 1);
  for (uint32_t node = 0; node < bl_reader_get_recording(reader)->nodes->len; node++) {
    guint before = common->len;
    for (guint i = 0; i < before; i++) {
      g_autoptr(GArray) bursts = bl_bursts_find(reader, node, g_array_index(common, BlSpan, i));
      g_array_append_vals(common, bursts->data, bursts->len);
    }
    g_array_remove_range(common, 0, before);
  }
  BlSpan longest = {0};
  for (guint i = 0; i < common->len; i++)
    if (bl_span_length(g_array_index(common, BlSpan, i)) > bl_span_length(longest))
      longest = g_array_index(common, BlSpan, i);
  return longest;
}

static char *explain_short_burst(BlSpan burst) {
  return g_strdup_printf(
      "It was traced in bursts to keep to the budget, and the longest, of %s, is too short to "
      "replay. Record with a larger --budget, or with --budget off.",
      bl_format_duration(bl_span_length(burst)).text);
}

static char *check(BlBaseline *baseline, BlReader *reader) {
  const BlRecording *recording = bl_reader_get_recording(reader);
  BlSpan span = find_longest_burst(reader, baseline->range);
  bool is_burst = !bl_span_equal(span, baseline->range);
  if (is_burst && bl_span_length(span) < SHORTEST_BURST_NS)
    return explain_short_burst(span);
  double longest_ns = (double)recording->duration_ns * MOST_RECORDS / (double)MAX(recording->records, 1);
  span.to_ns = span.from_ns + (int64_t)MIN((double)bl_span_length(span), longest_ns);
  const BlScript *script = baseline->script = bl_script_read(reader, baseline->actor_list, span);
  if (script->work_ns == 0)
    return g_strdup("No process ran in this range.");
  GCancellable *cancellable = bl_reader_get_cancellable(reader);
  BlReplay traced = bl_replay_play(script, &(BlConditions){.load = 1, .is_traced = true}, cancellable);
  if (traced.is_stuck)
    return g_strdup(
        "Its processes end up waiting for each other in a replay, so a cause is missing or wrong.");
  if (is_burst && traced.latency.p90_ns > bl_span_length(span) / FEWEST_REQUESTS_IN_A_BURST)
    return explain_short_burst(span);
  baseline->error = (double)traced.bulk_ns / (double)MAX(traced.recorded_bulk_ns, 1) - 1;
  if (fabs(baseline->error) > LARGEST_ERROR)
    return g_strdup_printf(
        "With no change, a replay takes %s where the recording took %s. It has to come within "
        "10%%, so something that was not recorded or is not modelled decides this program’s "
        "speed.",
        bl_format_duration(traced.bulk_ns).text, bl_format_duration(traced.recorded_bulk_ns).text);
  baseline->replay = bl_replay_play(script, &(BlConditions){.load = 1}, cancellable);
  return baseline->replay.is_stuck ? g_strdup("Its processes end up waiting for each other in a replay.")
                                   : NULL;
}

BlBaseline *bl_baseline_new(BlReader *reader, BlActorList *actor_list, BlSpan range) {
  const BlRecording *recording = bl_reader_get_recording(reader);
  BlBaseline *baseline = g_atomic_rc_box_new0(BlBaseline);
  const char *lack = bl_baseline_explain_lack(recording);
  baseline->actor_list = bl_actor_list_ref(actor_list);
  baseline->range = bl_span_clip(range, bl_recording_axis(recording));
  baseline->obstacle = lack ? g_strdup(lack) : check(baseline, reader);
  if (baseline->obstacle)
    g_clear_pointer(&baseline->script, bl_script_free);
  return baseline;
}

BlBaseline *bl_baseline_ref(BlBaseline *baseline) {
  return g_atomic_rc_box_acquire(baseline);
}

static void clear_baseline(gpointer data) {
  BlBaseline *baseline = data;
  bl_actor_list_unref(baseline->actor_list);
  g_free(baseline->obstacle);
  g_clear_pointer(&baseline->script, bl_script_free);
}

void bl_baseline_unref(BlBaseline *baseline) {
  g_atomic_rc_box_release_full(baseline, clear_baseline);
}

char *bl_baseline_describe(const BlBaseline *baseline) {
  BlSpan span = baseline->script->span;
  GString *text = g_string_new(NULL);
  g_string_printf(text, "With no change, the replay is within %s of the real duration.",
                  bl_format_ratio(MAX(fabs(baseline->error), 0.001)).text);
  if (!bl_span_equal(span, baseline->range))
    g_string_append_printf(text, " It is of the %s from %s on, which stand for the whole range.",
                           bl_format_duration(bl_span_length(span)).text,
                           bl_format_instant(span.from_ns, bl_span_length(baseline->range)).text);
  return g_string_free(text, FALSE);
}
