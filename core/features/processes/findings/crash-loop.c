#include "core/findings/crashes.h"
#include "core/findings/finding.h"

typedef struct {
  int64_t crashes;
  int64_t exits;
  int64_t restarts;
  int64_t lived_ns;      /* by those that crashed */
  int64_t unanswered_ns; /* the time of a crash that no start has followed yet, or 0 */
  BlSpan span;
  const BlActor *last;
} Crashes;

static void report(BlDetection *detection, uint32_t role, const Crashes *sum) {
  const BlRangeSummary *summary = detection->summary;
  double share = (double)sum->crashes / (double)sum->exits;
  BlFinding *finding = bl_detection_add(detection, sum->last->node, sum->last->id, sum->span,
                                        (int64_t)(share * (double)bl_span_length(sum->span)));
  bl_finding_widen(finding, summary, role);
  bl_finding_grade(finding, summary->range, share >= BL_CRASH_LOOP_SHARE);
  bl_finding_say(finding, "%s crashed %s in %s and kept being started again, last with %s.",
                 bl_role(summary->roles, role)->title, bl_format_plural(sum->crashes, "time", "times").text,
                 bl_format_duration(bl_span_length(sum->span)).text, sum->last->exit_reason);
  bl_finding_show(finding, "That is %s of its exits. It lived for %s before a crash, on average.",
                  bl_format_share(sum->crashes, sum->exits).text,
                  bl_format_duration(sum->lived_ns / sum->crashes).text);
  if (sum->last->parent) {
    bl_id_set_put(finding->involved, sum->last->parent, true);
    bl_finding_show(finding, "It was started by %s.", bl_summary_name_process(summary, sum->last->parent));
  }
  finding->advice =
      "Find the cause in the node's log. If it is something outside that can be down for a while, "
      "retry with a back-off instead of crashing.";
}

static void conclude(gpointer state, BlDetection *detection) {
  const BlRangeSummary *summary = detection->summary;
  g_autofree Crashes *of_role = g_new0(Crashes, summary->roles->all->len);
  /* Ids follow the order of birth. */
  for (uint32_t id = 1; id < summary->actor_list->limit; id++) {
    const BlActor *process = &summary->actor_list->actors[id];
    if (process->is_port || !bl_actor_lives_in(process, summary->range))
      continue;
    Crashes *sum = &of_role[bl_summary_role_of(summary, id)];
    if (sum->unanswered_ns && process->start_ns >= sum->unanswered_ns) {
      sum->restarts++;
      sum->unanswered_ns = 0;
    }
    sum->exits +=
        process->exit_reason && process->end_ns != BL_UNKNOWN && process->end_ns <= summary->range.to_ns;
    if (!bl_has_crashed(summary, process))
      continue;
    BlSpan life = bl_span_clip((BlSpan){process->start_ns, process->end_ns}, summary->range);
    BlSpan end = {life.to_ns, life.to_ns};
    sum->span = sum->crashes++ ? bl_span_join(sum->span, end) : end;
    sum->lived_ns += bl_span_length(life);
    sum->last = process;
    sum->unanswered_ns = sum->unanswered_ns ? sum->unanswered_ns : life.to_ns;
  }
  for (uint32_t role = 1; role < summary->roles->all->len; role++)
    if (of_role[role].restarts >= BL_CRASH_LOOP_RESTARTS)
      report(detection, role, &of_role[role]);
}

const BlDetector bl_crash_loop_detector = {
    .kind = "crash_loop",
    .title = "Crash loop",
    .rank = 40,
    .symptoms = "process_churn",
    .explain_lack = bl_explain_lack_of_lives,
    .conclude = conclude,
};
