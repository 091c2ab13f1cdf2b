#include "core/findings/finding.h"

static bool is_overloaded(const BlUse *use, int slice) {
  return use->busy.of[slice] >= BL_BUSY_SHARE && use->queued.of[slice] >= BL_IMBALANCE_QUEUE;
}

static void conclude_node(BlDetection *detection, const BlNodeSummary *node) {
  BlEpisode episode = {.range = detection->summary->range};
  BlSlicedSeries idle = {0};
  for (int slice = 0; slice < BL_SLICES; slice++) {
    double queued = 0;
    for (uint32_t i = 0; i < node->schedulers; i++)
      queued += is_overloaded(&node->of_scheduler[i], slice) ? node->of_scheduler[i].queued.of[slice] : 0;
    idle.of[slice] = bl_summary_count_idle(node, slice);
    double movable = MIN(queued, idle.of[slice]);
    if (movable > 0)
      bl_episode_add(&episode, slice, movable / (movable + node->normal.busy.of[slice]));
  }
  if (bl_episode_length(&episode) <= node->least_episode_ns)
    return;
  const BlUse *worst = node->of_scheduler;
  for (const BlUse *use = worst; use < node->of_scheduler + node->schedulers; use++)
    worst = bl_episode_mean(&episode, &use->queued) > bl_episode_mean(&episode, &worst->queued) ? use : worst;
  BlFinding *finding = bl_detection_add(detection, node->id, 0, episode.span, (int64_t)episode.lost_ns);
  finding->is_of_work = true;
  bl_finding_say(finding,
                 "Scheduler %td of %s had %s processes in its queue for %s, while %s of the %u idled.",
                 worst - node->of_scheduler + 1, node->node->name,
                 bl_format_mean(bl_episode_mean(&episode, &worst->queued)).text,
                 bl_format_duration(bl_episode_length(&episode)).text,
                 bl_format_mean(bl_episode_mean(&episode, &idle)).text, node->schedulers);
  bl_finding_show(finding, "It was %s busy, and all the schedulers together %s.",
                  bl_format_ratio(bl_episode_mean(&episode, &worst->busy)).text,
                  bl_format_ratio(bl_episode_mean(&episode, &node->normal.busy) / node->schedulers).text);
  finding->advice =
      "Look for processes that are bound to a scheduler. Otherwise wake idle schedulers sooner with "
      "+swt very_low, or spread the load with +scl false or +sub true.";
}

static void conclude(gpointer state, BlDetection *detection) {
  for (uint32_t id = 0; id < detection->summary->recording->nodes->len; id++)
    conclude_node(detection, &detection->summary->nodes[id]);
}

static const char *explain_lack(const BlNodeSummary *node) {
  if (!bl_summary_knows_each_scheduler(node))
    return "where processes run: the recorder's aspect schedulers, or the trace flags running and "
           "scheduler_id";
  return node->has_queues ? NULL : bl_explain_lack_of_messages(node);
}

const BlDetector bl_imbalance_detector = {
    .kind = "scheduler_imbalance",
    .title = "Scheduler imbalance",
    .rank = 110,
    .explain_lack = explain_lack,
    .conclude = conclude,
};
