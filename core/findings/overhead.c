#include "core/findings/overhead.h"

#include "core/features/budget/event-cost.h"

/* The tracer's share of the time that a node's schedulers worked. Half of the events at a run's ends fall
 * between the runs. Events are not counted by range, so the range has its share of them by running time. */
static double tracer_share(const BlRangeSummary *summary, const BlNodeSummary *node, int64_t all_running_ns) {
  double each_ns = (double)bl_event_cost_ns(node->node);
  double events =
      (double)summary->recording->records * (double)node->running_ns / (double)MAX(all_running_ns, 1);
  double work_ns = (double)node->running_ns + (double)node->runs * each_ns;
  return work_ns > 0 ? MIN(events * each_ns / work_ns, BL_LARGEST_TRACER_SHARE) * node->traced_share : 0;
}

void bl_overhead_take_out(const BlRangeSummary *summary, GPtrArray *findings) {
  int64_t all_running_ns = 0;
  for (uint32_t id = 1; id < summary->actor_list->limit; id++)
    if (!summary->actor_list->actors[id].is_port)
      all_running_ns = MIN(
          all_running_ns + MAX(bl_figures_busy_ns(&summary->actor_list->actors[id].figures), 0), BL_TIME_MAX);
  for (guint i = 0; i < findings->len; i++) {
    BlFinding *finding = findings->pdata[i];
    if (!finding->is_of_work)
      continue;
    double share = tracer_share(summary, &summary->nodes[finding->node], all_running_ns);
    finding->cost_ns = (int64_t)((double)finding->cost_ns * (1 - share));
    if (share >= BL_MENTIONED_TRACER_SHARE)
      bl_finding_show(finding, "Tracing took about %s of the node’s working time. The cost leaves that out.",
                      bl_format_ratio(share).text);
  }
}
