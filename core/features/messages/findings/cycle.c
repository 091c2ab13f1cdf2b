#include "core/findings/finding.h"

static const char advice[] =
    "Only a timeout ends this. Let calls go one way only: make one of them a cast, or pass along "
    "what the callee will need.";

typedef struct {
  uint32_t caller;
  BlBlock block;
} Call;

typedef struct {
  GArray *calls; /* long ones, by caller and then in time order */
  BlIdSet *callees;
  BlIdSet *stuck; /* servers that were in a call when the range began */
} Calls;

static gpointer begin(const BlRangeSummary *summary) {
  Calls *state = g_new(Calls, 1);
  *state = (Calls){g_array_new(FALSE, FALSE, sizeof(Call)), bl_id_set_new(), bl_id_set_new()};
  return state;
}

static void end(gpointer data) {
  Calls *state = data;
  g_array_unref(state->calls);
  bl_id_set_unref(state->callees);
  bl_id_set_unref(state->stuck);
  g_free(state);
}

/* The call that closes a cycle is received before the cycle ends, so one who has had none is in none. */
static void see(gpointer data, const BlRangeSummary *summary, const BlProcessRun *process_run) {
  Calls *state = data;
  for (guint i = 0; i < process_run->run->messages->len; i++)
    if (bl_run_message(process_run->run, i)->is_receive &&
        bl_role_is_request(bl_run_message(process_run->run, i)->role))
      bl_id_set_put(state->callees, process_run->process->id, true);
  const BlRun *run = process_run->run;
  if (process_run->process->behaviour && bl_span_contains(run->wait, summary->range.from_ns) &&
      g_strcmp0(bl_reader_get_function_name(summary->reader, run->function), "gen:do_call/4") == 0)
    bl_id_set_put(state->stuck, process_run->process->id, true);
  Call call = {process_run->process->id, process_run->block};
  if (call.block.callee && bl_span_length(call.block.span) >= BL_CYCLE_NS &&
      (bl_id_set_has(state->callees, call.caller) || !call.block.answerer))
    g_array_append_val(state->calls, call);
}

static void merge(gpointer data, const BlRangeSummary *summary, gpointer next) {
  Calls *state = data;
  const Calls *more = next;
  g_array_append_vals(state->calls, more->calls->data, more->calls->len);
  bl_id_set_add_all(state->callees, more->callees);
  bl_id_set_add_all(state->stuck, more->stuck);
}

static int compare_to_wanted(const void *key, const void *element) {
  const Call *wanted = key;
  const Call *call = element;
  if (wanted->caller != call->caller)
    return BL_COMPARE(wanted->caller, call->caller);
  int64_t time_ns = wanted->block.span.from_ns;
  return time_ns < call->block.span.from_ns ? -1 : time_ns >= call->block.span.to_ns;
}

typedef struct {
  const Call *calls[BL_LONGEST_CYCLE];
  unsigned length;
  BlSpan span;
} Cycle;

/* Only the call that was made last finds all the others under way, so each cycle is found once. */
static bool follow(const GArray *calls, const Call *closing, Cycle *cycle) {
  cycle->length = 0;
  cycle->span = closing->block.span;
  for (const Call *call = closing; call && cycle->length < BL_LONGEST_CYCLE;) {
    cycle->calls[cycle->length++] = call;
    cycle->span = bl_span_clip(cycle->span, call->block.span);
    if (call->block.callee == closing->caller)
      return bl_span_length(cycle->span) >= BL_CYCLE_NS;
    Call wanted = {call->block.callee, {.span = closing->block.span}};
    call = bsearch(&wanted, calls->data, calls->len, sizeof(Call), compare_to_wanted);
  }
  return false;
}

/* Who waited last can be a matter of microseconds, so the ring is told from its oldest member. */
static void rotate(Cycle *cycle) {
  Cycle found = *cycle;
  unsigned first = 0;
  for (unsigned i = 1; i < found.length; i++)
    first = found.calls[i]->block.callee < found.calls[first]->block.callee ? i : first;
  for (unsigned i = 0; i < found.length; i++)
    cycle->calls[i] = found.calls[(first + i) % found.length];
}

static BlFinding *report(BlDetection *detection, const Cycle *cycle) {
  const BlRangeSummary *summary = detection->summary;
  uint32_t first = cycle->calls[0]->block.callee;
  BlFinding *finding =
      bl_detection_add(detection, summary->actor_list->actors[first].node, first, cycle->span, 0);
  g_autoptr(GString) ring = g_string_new(bl_summary_name_process(summary, first));
  for (unsigned i = 1; i <= cycle->length; i++) {
    const Call *call = cycle->calls[i % cycle->length];
    bl_id_set_put(finding->involved, call->caller, true);
    if (call->caller != first)
      g_string_append_printf(ring, "%s%s", i == cycle->length ? " and " : ", ",
                             bl_summary_name_process(summary, call->caller));
    bl_finding_show(finding, "%s sent %s to %s, and waited from %s for %s.",
                    bl_actor_title(&summary->actor_list->actors[call->caller]),
                    bl_reader_spell_label(summary->reader, call->block.label),
                    bl_actor_title(&summary->actor_list->actors[call->block.callee]),
                    bl_format_instant(call->block.span.from_ns, call->block.span.from_ns).text,
                    bl_format_duration(bl_span_length(call->block.span)).text);
  }
  bl_finding_say(finding, "%s waited for each other's replies, for %s.", ring->str,
                 bl_format_duration(bl_span_length(cycle->span)).text);
  finding->advice = advice;
  return finding;
}

/* A ring that closed before the recording shows only as servers that never come back from a call. */
static void conclude_stuck(const Calls *state, BlDetection *detection) {
  const BlRangeSummary *summary = detection->summary;
  g_autoptr(BlIdSet) stuck = bl_id_set_new();
  for (uint32_t id = 0; (id = bl_id_set_next(state->stuck, id));)
    bl_id_set_put(stuck, id,
                  summary->running_ns[id] == 0 && summary->actor_list->actors[id].end_ns == BL_UNKNOWN);
  uint32_t first = bl_id_set_next(stuck, 0);
  uint32_t count = bl_id_set_count(stuck);
  int64_t length_ns = bl_span_length(summary->range);
  if (count < 2 || length_ns < BL_STUCK_NS)
    return;
  BlFinding *finding =
      bl_detection_add(detection, summary->actor_list->actors[first].node, first, summary->range, length_ns);
  for (uint32_t id = 0; (id = bl_id_set_next(stuck, id));)
    bl_id_set_put(finding->involved, id, true);
  bl_finding_say(finding, "%s and %s waited for replies for all of %s, and served nobody.",
                 bl_summary_name_process(summary, first),
                 count == 2 ? bl_summary_name_process(summary, bl_id_set_next(stuck, first))
                            : bl_format_plural(count - 1, "other server", "other servers").text,
                 bl_format_duration(length_ns).text);
  bl_finding_show(finding,
                  "They made their calls earlier, so whom they wait for was not seen. It is each other, "
                  "or someone who does not answer.");
  finding->names_all_functions = true;
  finding->advice = advice;
}

/* The same roles in the same ring are one finding, however often they meet and whoever starts. */
static void conclude(gpointer data, BlDetection *detection) {
  const Calls *state = data;
  const BlRangeSummary *summary = detection->summary;
  g_autoptr(GHashTable) by_least_role = g_hash_table_new(NULL, NULL);
  for (guint i = 0; i < state->calls->len; i++) {
    Cycle cycle;
    if (!follow(state->calls, &g_array_index(state->calls, Call, i), &cycle))
      continue;
    rotate(&cycle);
    uint32_t role = UINT32_MAX;
    for (unsigned member = 0; member < cycle.length; member++)
      role = MIN(role, bl_summary_role_of(summary, cycle.calls[member]->caller));
    BlFinding *finding = g_hash_table_lookup(by_least_role, GUINT_TO_POINTER(role));
    if (!finding)
      g_hash_table_insert(by_least_role, GUINT_TO_POINTER(role), finding = report(detection, &cycle));
    else if (finding->evidence->len == cycle.length)
      bl_finding_show(finding, "It happened more than once.");
    BlSpan span = bl_span_clip(cycle.span, summary->range);
    finding->span = bl_span_join(finding->span, span);
    finding->cost_ns = MIN(finding->cost_ns + bl_span_length(span), bl_span_length(finding->span));
    bl_finding_grade(finding, summary->range, finding->cost_ns >= 2 * BL_CYCLE_NS);
  }
  if (g_hash_table_size(by_least_role) == 0)
    conclude_stuck(state, detection);
}

const BlDetector bl_cycle_detector = {
    .kind = "call_cycle",
    .title = "Call cycle",
    .rank = 20,
    .symptoms = "growing_backlog serial_bottleneck crash_loop",
    .explain_lack = bl_explain_lack_of_messages,
    .begin = begin,
    .see = see,
    .merge = merge,
    .conclude = conclude,
    .end = end,
};
