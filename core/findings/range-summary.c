#include "core/findings/range-summary.h"

#include "core/features/budget/bursts.h"
#include "core/features/memory/streams.h"
#include "core/features/processes/figures.h"
#include "core/findings/samples.h"

#include <math.h>

BlRangeSummary *bl_summary_new(BlReader *reader, BlActorList *actor_list, BlSpan range) {
  const BlRecording *recording = bl_reader_get_recording(reader);
  BlRoles *roles = bl_roles_new(actor_list);
  BlRangeSummary *summary = g_new(BlRangeSummary, 1);
  *summary = (BlRangeSummary){reader,
                              recording,
                              actor_list,
                              roles,
                              range,
                              g_new0(BlNodeSummary, MAX(bl_recording_count_sources(recording), 1)),
                              g_new0(BlRoleSummary, roles->all->len),
                              g_new0(int64_t, actor_list->limit),
                              .stalls = g_array_new(FALSE, FALSE, sizeof(BlStall)),
                              .texts = g_string_chunk_new(1024),
                              .code = bl_code_get(reader),
                              .holders = bl_holders_find(reader, roles, range),
                              .routes = bl_routes_find(reader, actor_list, range),
                              .has_answered = bl_id_set_new()};
  for (uint32_t id = 0; id < bl_recording_count_sources(recording); id++) {
    const BlNode *node = bl_recording_source(recording, id);
    summary->nodes[id] = (BlNodeSummary){
        id,
        node,
        node->schedulers,
        .has_queues =
            node->contents & (BL_HAS_PROCESS_PROFILE | BL_HAS_INFERRED_RUNNABLE | BL_HAS_RECEIVES) &&
            node->contents & (BL_HAS_RUNS | BL_HAS_UNSPLIT_ACTIVE),
        .has_lives = node->facts.recorder && node->contents & BL_HAS_RUNS,
        .has_stacks = node->facts.recorder && bl_recording_find_profile(recording, BL_CPU_PROFILE),
        .has_holders = bl_track_exists(reader, bl_node_track(&bl_holdings_stream, id)),
        .traced_share = bl_bursts_share(reader, id, BL_PAUSED_EVENTS, range),
        .of_scheduler = g_new0(BlUse, node->schedulers)};
  }
  for (const BlActor *actor = actor_list->actors + 1; actor < actor_list->actors + actor_list->limit;
       actor++) {
    summary->nodes[actor->node].has_lives |= actor->start_ns != BL_UNKNOWN || actor->end_ns != BL_UNKNOWN;
    int64_t *lived_ns = &summary->of_role[roles->of_actor[actor->id]].lived_ns;
    *lived_ns = MIN(*lived_ns + MAX(bl_actor_lifetime_ns(actor, recording, range), 0), BL_TIME_MAX);
  }
  return summary;
}

void bl_summary_free(BlRangeSummary *summary) {
  for (uint32_t id = 0; id < bl_recording_count_sources(summary->recording); id++)
    g_free(summary->nodes[id].of_scheduler);
  g_free(summary->nodes);
  g_free(summary->of_role);
  g_free(summary->running_ns);
  g_array_unref(summary->stalls);
  g_string_chunk_free(summary->texts);
  bl_id_set_unref(summary->has_answered);
  bl_code_unref(summary->code);
  bl_holders_free(summary->holders);
  bl_routes_unref(summary->routes);
  bl_roles_free(summary->roles);
  g_free(summary);
}

static void add_use(BlUse *use, BlSpan range, const BlRun *run) {
  bl_slices_add(&use->busy, range, run->running);
  bl_slices_add(&use->queued, range, run->queue);
}

static bool is_alive_only(const BlProcessRun *process_run) {
  return bl_figures_busy_ns(&process_run->process->figures) == BL_UNKNOWN;
}

void bl_summary_see(BlRangeSummary *summary, const BlProcessRun *process_run) {
  const BlRun *run = process_run->run;
  uint32_t id = process_run->process->id;
  BlNodeSummary *node = &summary->nodes[process_run->process->node];
  BlRoleSummary *role = &summary->of_role[bl_summary_role_of(summary, id)];
  if (is_alive_only(process_run))
    return;
  bool is_dirty = run->scheduler == BL_DIRTY_SCHEDULER;
  add_use(is_dirty ? &node->dirty : &node->normal, summary->range, run);
  if (!is_dirty && run->scheduler <= node->schedulers)
    add_use(&node->of_scheduler[run->scheduler - 1], summary->range, run);
  if (bl_run_is_suspended(run))
    bl_slices_add(&node->suspended, summary->range, run->wait);
  bl_slices_add(&summary->blocked, summary->range, process_run->block.span);
  BlSpan running = bl_span_clip(run->running, summary->range);
  summary->running_ns[id] += bl_span_length(running);
  node->running_ns += bl_span_length(running);
  node->runs += bl_span_length(running) > 0;
  role->runs += bl_span_length(running) > 0;
  role->running_ns += bl_span_length(running);
  role->is_unsplit |= !run->is_traced && bl_span_length(running) > 0;
  role->dirty_ns += is_dirty ? bl_span_length(running) : 0;
  role->blocked_ns += bl_span_length(bl_span_clip(process_run->block.span, summary->range));
  const BlBlock *block = &process_run->block;
  summary->of_role[bl_summary_role_of(summary, block->callee ? block->callee : block->answerer)].awaited_ns +=
      bl_span_length(bl_span_clip(block->span, summary->range));
  role->queued_ns += bl_span_length(bl_span_clip(run->queue, summary->range));
  role->busiest = summary->running_ns[id] >= summary->running_ns[role->busiest] ? id : role->busiest;
  BlStall stall = {id, running, bl_span_length(running) - run->gc_ns};
  if (run->is_traced && !is_dirty && stall.length_ns >= BL_STALL_NS) {
    g_array_append_val(summary->stalls, stall);
    role->stalls++;
  }
}

/* Where running and runnable cannot be told apart, whoever has no scheduler is in a queue. */
static void split_active(BlNodeSummary *node) {
  for (int slice = 0; node->schedulers > 0 && slice < BL_SLICES; slice++) {
    double excess = MAX(node->normal.busy.of[slice] - node->schedulers, 0);
    node->normal.busy.of[slice] -= excess;
    node->normal.queued.of[slice] += excess;
  }
}

void bl_summary_finish(BlRangeSummary *summary) {
  bl_samples_add(summary);
  for (uint32_t id = 0; id < summary->recording->nodes->len; id++)
    if (summary->nodes[id].node->contents & BL_HAS_UNSPLIT_ACTIVE)
      split_active(&summary->nodes[id]);
}

double bl_summary_capacity(const BlNodeSummary *node) {
  return node->schedulers > 0 ? node->schedulers : MAX(round(bl_slices_peak(&node->normal.busy)), 2);
}

uint32_t bl_summary_count_idle(const BlNodeSummary *node, int slice) {
  uint32_t idle = 0;
  for (uint32_t i = 0; bl_summary_knows_each_scheduler(node) && i < node->schedulers; i++)
    idle += node->of_scheduler[i].busy.of[slice] <= BL_IDLE_SHARE;
  return idle;
}

int64_t bl_summary_elapsed(const BlRangeSummary *summary, uint32_t node, int64_t running_ns) {
  double beside = (double)summary->nodes[node].running_ns / bl_summary_traced_ns(summary, node);
  return (int64_t)((double)running_ns / MAX(beside, 1));
}
