#include "core/findings/finding.h"

typedef struct {
  int64_t count;
  int64_t lived_ns;
  int64_t running_ns;
  BlSpan span;
  uint32_t spawner;
} Lives;

static void report(BlDetection *detection, uint32_t role, const Lives *lives) {
  const BlRangeSummary *summary = detection->summary;
  double rate = (double)lives->count * 1e9 / (double)MAX(bl_span_length(lives->span), 1);
  if (lives->count < BL_CHURN_LIVES || rate < BL_CHURN_PER_SECOND)
    return;
  /* Such a life is nearly all overhead, and so is what its parent does to start it. */
  bool are_tiny = lives->running_ns < lives->count * BL_CHURN_RUNNING_NS;
  uint32_t node = bl_role(summary->roles, role)->node;
  int64_t cost_ns =
      bl_summary_elapsed(summary, node, lives->count * BL_SPAWN_NS + (are_tiny ? lives->running_ns : 0));
  BlFinding *finding =
      bl_detection_add(detection, node, 0, lives->span, MIN(cost_ns, bl_span_length(lives->span)));
  finding->is_of_work = true;
  bl_finding_widen(finding, summary, role);
  bl_finding_grade(finding, summary->range,
                   are_tiny &&
                       (double)cost_ns >= BL_CHURN_WARNING_SHARE * (double)bl_span_length(lives->span));
  bl_finding_say(finding,
                 "%s processes of %s came and went in under %s each: %s a second, living %s on average.",
                 bl_format_count(lives->count).text, bl_role(summary->roles, role)->title,
                 bl_format_duration(BL_SHORT_LIFE_NS).text, bl_format_count((int64_t)rate).text,
                 bl_format_duration(lives->lived_ns / lives->count).text);
  if (lives->running_ns > 0 && !bl_role_is_unsplit(&summary->of_role[role]))
    bl_finding_show(finding, "Each ran for %s on average.",
                    bl_format_duration(lives->running_ns / lives->count).text);
  if (lives->spawner) {
    bl_id_set_put(finding->involved, lives->spawner, true);
    bl_finding_show(finding, "They were spawned by %s.",
                    bl_summary_name_role(summary, bl_summary_role_of(summary, lives->spawner)));
  }
  finding->advice = "Do such small jobs in the caller, give each process a batch of them, or keep a pool.";
}

static void conclude(gpointer state, BlDetection *detection) {
  const BlRangeSummary *summary = detection->summary;
  g_autofree Lives *of_role = g_new0(Lives, summary->roles->all->len);
  for (uint32_t id = 1; id < summary->actor_list->limit; id++) {
    const BlActor *process = &summary->actor_list->actors[id];
    BlSpan life = {process->start_ns, process->end_ns};
    if (process->is_port || process->end_ns == BL_UNKNOWN ||
        !bl_span_contains(summary->range, process->start_ns) || bl_span_length(life) >= BL_SHORT_LIFE_NS)
      continue;
    Lives *lives = &of_role[bl_summary_role_of(summary, id)];
    lives->span = lives->count++ ? bl_span_join(lives->span, life) : life;
    lives->lived_ns += bl_span_length(life);
    lives->running_ns += summary->running_ns[id];
    lives->spawner = lives->spawner ? lives->spawner : process->parent;
  }
  for (uint32_t role = 1; role < summary->roles->all->len; role++)
    report(detection, role, &of_role[role]);
}

const BlDetector bl_churn_detector = {
    .kind = "process_churn",
    .title = "Process churn",
    .rank = 90,
    .is_by_burst = true,
    .symptoms = "serial_bottleneck scheduler_imbalance scheduler_saturation",
    .explain_lack = bl_explain_lack_of_lives,
    .conclude = conclude,
};
