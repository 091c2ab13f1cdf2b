#include "core/features/scheduling/findings/stalls.h"
#include "core/features/budget/bursts.h"
#include "core/features/counters/streams.h"
#include "core/features/scheduling/streams.h"

static bool ends_within(const BlRow *row, gpointer middle) {
  return !bl_span_contains(*(BlSpan *)middle, row->span.to_ns);
}

/* Whether another process started or stopped, or a sample was taken, in the middle of the run. */
static bool others_ran(const BlRangeSummary *summary, const BlNodeSummary *node, BlSpan run) {
  BlSpan middle = {run.from_ns + bl_span_length(run) / 4, run.to_ns - bl_span_length(run) / 4};
  const BlSeries *samples = node->queue_series
                                ? &g_array_index(summary->recording->series, BlSeries, node->queue_series - 1)
                                : NULL;
  return !bl_track_visit(summary->reader, bl_load_track(node->id), middle, ends_within, &middle) ||
         (samples &&
          !bl_track_visit(summary->reader, (BlTrack){&bl_readings_stream, samples->owner, samples->source},
                          middle, ends_within, &middle));
}

static const BlStall *stall_at(const BlRangeSummary *summary, guint index) {
  return &g_array_index(summary->stalls, BlStall, index);
}

static bool is_on(const BlRangeSummary *summary, const BlStall *stall, const BlNodeSummary *node) {
  return summary->actor_list->actors[stall->process].node == node->id;
}

static BlIdSet *find_culprits(const BlRangeSummary *summary, const BlNodeSummary *node) {
  BlIdSet *culprits = bl_id_set_new();
  int64_t stalled_ns = 0;
  for (guint i = 0; i < summary->stalls->len; i++)
    stalled_ns += is_on(summary, stall_at(summary, i), node) ? stall_at(summary, i)->length_ns : 0;
  for (guint i = 0; i < summary->stalls->len;) {
    const BlStall *longest = stall_at(summary, i);
    int64_t own_ns = 0;
    for (; i < summary->stalls->len && stall_at(summary, i)->process == longest->process; i++) {
      own_ns += stall_at(summary, i)->length_ns;
      longest = stall_at(summary, i)->length_ns > longest->length_ns ? stall_at(summary, i) : longest;
    }
    const BlRoleSummary *role = &summary->of_role[bl_summary_role_of(summary, longest->process)];
    if (is_on(summary, longest, node) &&
        ((double)role->stalls >= BL_HABITUAL_SHARE * (double)role->runs ||
         ((double)own_ns >= BL_DOMINANT_SHARE * (double)stalled_ns &&
          (longest->length_ns >= BL_LONGEST_THROTTLING_NS ||
           (longest->length_ns >= BL_LONGEST_TIME_SLICE_NS && others_ran(summary, node, longest->run))))))
      bl_id_set_put(culprits, longest->process, true);
  }
  return culprits;
}

/* Between bursts they are taken to go on as they did in them. */
static BlSlicedSeries estimate_own(const BlStalls *stalls, const BlRangeSummary *summary,
                                   const BlNodeSummary *node) {
  g_autoptr(GArray) bursts = bl_bursts_find(summary->reader, node->id, summary->range);
  BlSlicedSeries traced = {0};
  for (guint i = 0; i < bursts->len; i++)
    bl_slices_add(&traced, summary->range, g_array_index(bursts, BlSpan, i));
  double mean = bursts->len > 0 ? bl_slices_mean(&stalls->own) / MAX(bl_slices_mean(&traced), 1e-9) : 0;
  BlSlicedSeries own = stalls->own;
  for (int slice = 0; slice < BL_SLICES; slice++)
    own.of[slice] += mean * MAX(1 - traced.of[slice], 0);
  return own;
}

/* A NIF that sleeps keeps its scheduler busy, and wants no CPU. */
static void starve_by_samples(BlStalls *stalls, const BlRangeSummary *summary, const BlNodeSummary *node) {
  BlSlicedSeries own_runs = estimate_own(stalls, summary, node);
  double own = bl_slices_mean(&own_runs);
  if (own > (bl_slices_mean(&node->cpu_wanted) - bl_slices_mean(&node->cpu_got)) / 2 && own > 0)
    return;
  for (int slice = 0; slice < BL_SLICES; slice++) {
    double wanted = node->cpu_wanted.of[slice] - own_runs.of[slice];
    double got = node->cpu_got.of[slice];
    if (got < BL_STARVED_SHARE * wanted && wanted - got >= BL_STARVED_LEAST_CORES)
      bl_episode_add(&stalls->starved, slice, 1 - got / wanted);
  }
}

static void starve_by_stalls(BlStalls *stalls, const BlRangeSummary *summary, const BlNodeSummary *node) {
  double stalled_ns = bl_slices_mean(&stalls->others) * (double)bl_span_length(summary->range);
  bool are_long = stalled_ns >= (double)(stalls->other_count * BL_LONGEST_TIME_SLICE_NS);
  if (stalls->other_processes < 2 || stalled_ns < BL_STALLED_SHARE * (double)node->running_ns ||
      (are_long && others_ran(summary, node, stalls->longest_other.run)))
    return;
  for (int slice = 0; slice < BL_SLICES; slice++)
    if (stalls->others.of[slice] > 0)
      bl_episode_add(&stalls->starved, slice, stalls->others.of[slice] / MAX(node->normal.busy.of[slice], 1));
}

BlStalls bl_stalls_judge(const BlRangeSummary *summary, const BlNodeSummary *node) {
  BlStalls stalls = {find_culprits(summary, node), .starved.range = summary->range};
  uint32_t last_hit = 0;
  for (guint i = 0; i < summary->stalls->len; i++) {
    const BlStall *stall = stall_at(summary, i);
    if (bl_id_set_has(stalls.culprits, stall->process)) {
      bl_slices_add(&stalls.own, summary->range,
                    stall->length_ns >= BL_LONG_RUN_NS ? stall->run : (BlSpan){0});
    } else if (is_on(summary, stall, node)) {
      bl_slices_add(&stalls.others, summary->range, stall->run);
      stalls.other_count++;
      stalls.other_processes += stall->process != last_hit;
      stalls.longest_other =
          stall->length_ns > stalls.longest_other.length_ns ? *stall : stalls.longest_other;
      last_hit = stall->process;
    }
  }
  if (node->has_samples)
    starve_by_samples(&stalls, summary, node);
  else
    starve_by_stalls(&stalls, summary, node);
  return stalls;
}

void bl_stalls_clear(BlStalls *stalls) {
  g_clear_pointer(&stalls->culprits, bl_id_set_unref);
}
