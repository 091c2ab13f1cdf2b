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

static void report(BlInquiry *inquiry, uint32_t role, const Crashes *sum) {
  const BlSurvey *survey = inquiry->survey;
  double share = (double)sum->crashes / (double)sum->exits;
  BlFinding *finding = bl_inquiry_add(inquiry, sum->last->node, sum->last->id, sum->span,
                                      (int64_t)(share * (double)bl_span_length(sum->span)));
  bl_finding_widen(finding, survey, role);
  bl_finding_grade(finding, survey->range, share >= BL_CRASH_LOOP_SHARE);
  bl_finding_say(finding, "%s crashed %s in %s and kept being started again, last with %s.",
                 bl_role(survey->roles, role)->title, bl_format_plural(sum->crashes, "time", "times").text,
                 bl_format_duration(bl_span_length(sum->span)).text, sum->last->exit_reason);
  bl_finding_show(finding, "That is %s of its exits. It lived for %s before a crash, on average.",
                  bl_format_share(sum->crashes, sum->exits).text,
                  bl_format_duration(sum->lived_ns / sum->crashes).text);
  if (sum->last->parent) {
    bl_id_set_put(finding->involved, sum->last->parent, true);
    bl_finding_show(finding, "It was started by %s.", bl_survey_name_process(survey, sum->last->parent));
  }
  finding->advice =
      "Find the cause in the node's log. If it is something outside that can be down for a while, "
      "retry with a back-off instead of crashing.";
}

static void conclude(gpointer state, BlInquiry *inquiry) {
  const BlSurvey *survey = inquiry->survey;
  g_autofree Crashes *of_role = g_new0(Crashes, survey->roles->all->len);
  /* Ids follow the order of birth. */
  for (uint32_t id = 1; id < survey->roster->limit; id++) {
    const BlActor *process = &survey->roster->actors[id];
    if (process->is_port || !bl_actor_lives_in(process, survey->range))
      continue;
    Crashes *sum = &of_role[bl_survey_role_of(survey, id)];
    if (sum->unanswered_ns && process->start_ns >= sum->unanswered_ns) {
      sum->restarts++;
      sum->unanswered_ns = 0;
    }
    sum->exits += process->end_ns != BL_UNKNOWN && process->end_ns <= survey->range.to_ns;
    if (!bl_has_crashed(survey, process))
      continue;
    BlSpan life = bl_span_clip((BlSpan){process->start_ns, process->end_ns}, survey->range);
    BlSpan end = {life.to_ns, life.to_ns};
    sum->span = sum->crashes++ ? bl_span_join(sum->span, end) : end;
    sum->lived_ns += bl_span_length(life);
    sum->last = process;
    sum->unanswered_ns = sum->unanswered_ns ? sum->unanswered_ns : life.to_ns;
  }
  for (uint32_t role = 1; role < survey->roles->all->len; role++)
    if (of_role[role].restarts >= BL_CRASH_LOOP_RESTARTS)
      report(inquiry, role, &of_role[role]);
}

const BlDetector bl_crash_loop_detector = {
    .kind = "crash_loop",
    .title = "Crash loop",
    .rank = 40,
    .symptoms = "process_churn",
    .explain_lack = bl_explain_lack_of_lives,
    .conclude = conclude,
};
