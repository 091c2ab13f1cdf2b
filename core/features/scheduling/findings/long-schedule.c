#include "core/features/scheduling/findings/stalls.h"
#include "core/features/scheduling/streams.h"
#include "core/findings/finding.h"

/* The VM aims to keep a run within this. */
#define USUAL_RUN_NS BL_MILLISECOND_NS

/* So many in the bursts are taken to go on between them. */
enum { RUNS_OF_A_HABIT = 3 };

#define REMEDY "Move it to a dirty scheduler, or give it less to do in each call."

typedef struct {
  int64_t count;
  int64_t total_ns;
  BlSpan span;
  BlStall longest;
} LongRuns;

static bool find_next_stop(const BlRow *row, gpointer function) {
  *(uint64_t *)function = row->values[BL_STATES_FUNCTION];
  return bl_flags_state(row->values[BL_STATES_FLAGS]) == BL_STATE_RUNNING;
}

static void report(BlDetection *detection, uint32_t role, const LongRuns *runs, bool is_culprit) {
  const BlRangeSummary *summary = detection->summary;
  const BlActor *process = &summary->actor_list->actors[runs->longest.process];
  double seen_share = runs->count >= RUNS_OF_A_HABIT ? summary->nodes[process->node].traced_share : 1;
  BlSpan span = seen_share < 1 ? summary->range : runs->span;
  double held_ns = (double)(runs->total_ns - runs->count * USUAL_RUN_NS) / MAX(seen_share, 1e-9);
  BlFinding *finding = bl_detection_add(detection, process->node, process->id, span,
                                        (int64_t)MIN(held_ns, (double)bl_span_length(span)));
  bl_finding_widen(finding, summary, role);
  if (runs->longest.length_ns >= BL_VERY_LONG_RUN_NS && (is_culprit || finding->severity > BL_SEVERITY_INFO))
    bl_finding_grade(finding, summary->range, true);
  bl_finding_say(finding, "%s held a scheduler for up to %s without yielding, %s%s.",
                 bl_summary_name_role(summary, role), bl_format_duration(runs->longest.length_ns).text,
                 runs->count == 1 ? "once" : bl_format_plural(runs->count, "time", "times").text,
                 summary->nodes[process->node].traced_share < 1 ? " in the bursts" : "");
  bl_finding_show(finding, "Runs of %s or more took %s in all, not counting garbage collection.",
                  bl_format_duration(BL_LONG_RUN_NS).text, bl_format_duration(runs->total_ns).text);
  uint64_t function = 0;
  bl_track_visit(summary->reader, bl_actor_track(process, &bl_states_stream),
                 (BlSpan){runs->longest.run.to_ns, BL_TIME_MAX}, find_next_stop, &function);
  const char *stop = bl_reader_get_function_name(summary->reader, function);
  bl_finding_show(finding, "The longest began at %s%s%s.",
                  bl_format_instant(runs->longest.run.from_ns, runs->longest.run.from_ns).text,
                  stop ? ", and ended in " : "", stop ? stop : "");
  finding->advice =
      summary->nodes[finding->node].node->contents & BL_HAS_CALLS
          ? "Look among its calls for a NIF or a BIF that does not yield. " REMEDY
          : "Look for a NIF or a BIF that does not yield; recording with --calls shows which. " REMEDY;
}

static void conclude_node(BlDetection *detection, const BlNodeSummary *node, LongRuns *of_role) {
  const BlRangeSummary *summary = detection->summary;
  g_auto(BlStalls) stalls = bl_stalls_judge(summary, node);
  for (guint i = 0; i < summary->stalls->len; i++) {
    const BlStall *stall = &g_array_index(summary->stalls, BlStall, i);
    bool is_starved = bl_span_length(bl_span_clip(stall->run, stalls.starved.span)) > 0;
    if (summary->actor_list->actors[stall->process].node != node->id || stall->length_ns < BL_LONG_RUN_NS ||
        (is_starved && (!bl_id_set_has(stalls.culprits, stall->process) ||
                        bl_slices_mean(&stalls.own) < bl_slices_mean(&stalls.others))))
      continue;
    LongRuns *runs = &of_role[bl_summary_role_of(summary, stall->process)];
    runs->span = runs->count++ ? bl_span_join(runs->span, stall->run) : stall->run;
    runs->total_ns += stall->length_ns;
    runs->longest = stall->length_ns > runs->longest.length_ns ? *stall : runs->longest;
  }
  for (uint32_t role = 1; role < summary->roles->all->len; role++)
    if (of_role[role].count > 0 && bl_role(summary->roles, role)->node == node->id)
      report(detection, role, &of_role[role], bl_id_set_has(stalls.culprits, of_role[role].longest.process));
}

static void conclude(gpointer state, BlDetection *detection) {
  g_autofree LongRuns *of_role = g_new0(LongRuns, detection->summary->roles->all->len);
  for (uint32_t id = 0; id < detection->summary->recording->nodes->len; id++)
    conclude_node(detection, &detection->summary->nodes[id], of_role);
}

const BlDetector bl_long_schedule_detector = {
    .kind = "long_schedule",
    .title = "Long schedule",
    .rank = 80,
    .symptoms = "serial_bottleneck scheduler_imbalance scheduler_saturation",
    .explain_lack = bl_explain_lack_of_runs,
    .conclude = conclude,
};
