#include "core/findings/finding.h"

static void show_busiest(BlFinding *finding, const BlRangeSummary *summary, bool is_dirty) {
  uint32_t busiest = 0;
  int64_t most_ns = 0;
  for (uint32_t id = 1; id < summary->roles->all->len; id++) {
    const BlRoleSummary *role = &summary->of_role[id];
    int64_t running_ns = is_dirty ? role->dirty_ns : role->running_ns - role->dirty_ns;
    if (bl_role(summary->roles, id)->node == finding->node && running_ns > most_ns) {
      busiest = id;
      most_ns = running_ns;
    }
  }
  if (busiest && bl_role_is_unsplit(&summary->of_role[busiest]))
    bl_finding_show(finding, "The most active was %s, which ran or queued for %s.",
                    bl_summary_name_role(summary, busiest), bl_format_duration(most_ns).text);
  else if (busiest)
    bl_finding_show(finding, "Most of the work was by %s, which ran for %s and queued for %s.",
                    bl_summary_name_role(summary, busiest), bl_format_duration(most_ns).text,
                    bl_format_duration(summary->of_role[busiest].queued_ns).text);
}

static void conclude_use(BlDetection *detection, const BlNodeSummary *node, bool is_dirty) {
  const BlUse *use = is_dirty ? &node->dirty : &node->normal;
  double capacity = bl_summary_capacity(node);
  BlEpisode episode = {.range = detection->summary->range};
  for (int slice = 0; slice < BL_SLICES; slice++) {
    double busy = use->busy.of[slice];
    double queued = use->queued.of[slice];
    /* A trace does not say how many dirty schedulers there are, but none idles while their one queue is long.
     */
    if (is_dirty ? busy >= BL_BUSY_SHARE && queued >= MAX(busy, BL_DIRTY_SATURATED_QUEUE)
                 : busy >= BL_BUSY_SHARE * capacity && queued >= BL_SATURATED_QUEUE * capacity &&
                       bl_summary_count_idle(node, slice) <= node->schedulers / 16)
      bl_episode_add(&episode, slice, BL_SATURATION_SAVING);
  }
  if (bl_episode_length(&episode) <= node->least_episode_ns)
    return;
  BlFinding *finding = bl_detection_add(detection, node->id, 0, episode.span, (int64_t)episode.lost_ns);
  finding->is_of_work = !is_dirty;
  finding->series = is_dirty ? 0 : node->queue_series;
  double busy = bl_episode_mean(&episode, &use->busy);
  double queued = bl_episode_mean(&episode, &use->queued);
  bl_finding_say(
      finding, "Every %sscheduler of %s was busy for %s, and %s stood in %s on average.",
      is_dirty ? "dirty " : "", node->node->name, bl_format_duration(bl_episode_length(&episode)).text,
      bl_format_mean_of(queued, "process", "processes").text, is_dirty ? "their queue" : "the run queues");
  bl_finding_show(finding, "%s ran at once, so a process that could run did so for %s of the time.",
                  bl_format_mean(busy).text, bl_format_ratio(busy / (busy + queued)).text);
  show_busiest(finding, detection->summary, is_dirty);
  finding->advice = is_dirty
                        ? "Give the VM more dirty schedulers (+SDcpu, +SDio), or limit how many processes "
                          "make dirty calls at once."
                        : "There is more work than cores. Find the costly functions on the flame graph, add "
                          "cores, or admit less work at once.";
}

static void conclude(gpointer state, BlDetection *detection) {
  for (uint32_t id = 0; id < detection->summary->recording->nodes->len; id++) {
    conclude_use(detection, &detection->summary->nodes[id], false);
    conclude_use(detection, &detection->summary->nodes[id], true);
  }
}

static const char *explain_lack(const BlNodeSummary *node) {
  return node->has_queues ? NULL : bl_explain_lack_of_messages(node);
}

const BlDetector bl_saturation_detector = {
    .kind = "scheduler_saturation",
    .title = "Scheduler saturation",
    .rank = 120,
    .explain_lack = explain_lack,
    .conclude = conclude,
};
