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

static void free_sums(BlRangeSummary *summary) {
  for (uint32_t id = 0; id < bl_recording_count_sources(summary->recording); id++) {
    g_free(summary->nodes[id].of_scheduler);
    g_free(summary->nodes[id].blocked_ns);
  }
  g_free(summary->nodes);
  g_free(summary->of_role);
  g_array_unref(summary->stalls);
  bl_id_set_unref(summary->has_answered);
}

void bl_summary_free(BlRangeSummary *summary) {
  free_sums(summary);
  g_free(summary->running_ns);
  g_string_chunk_free(summary->texts);
  bl_code_unref(summary->code);
  bl_holders_free(summary->holders);
  g_clear_pointer(&summary->routes, bl_routes_unref);
  bl_roles_free(summary->roles);
  g_free(summary);
}

/* Each process has its own place in `running_ns`, so the parts share that. */
BlRangeSummary *bl_summary_new_part(const BlRangeSummary *whole, BlReader *reader) {
  uint32_t sources = bl_recording_count_sources(whole->recording);
  BlRangeSummary *part = g_new(BlRangeSummary, 1);
  *part = (BlRangeSummary){reader,
                           whole->recording,
                           whole->actor_list,
                           whole->roles,
                           whole->range,
                           g_new0(BlNodeSummary, MAX(sources, 1)),
                           g_new0(BlRoleSummary, whole->roles->all->len),
                           whole->running_ns,
                           g_array_new(FALSE, FALSE, sizeof(BlStall)),
                           .code = whole->code,
                           .has_answered = bl_id_set_new()};
  for (uint32_t id = 0; id < sources; id++) {
    part->nodes[id].schedulers = whole->nodes[id].schedulers;
    part->nodes[id].of_scheduler = g_new0(BlUse, whole->nodes[id].schedulers);
  }
  return part;
}

static void merge_use(BlUse *use, const BlUse *part) {
  bl_slices_merge(&use->busy, &part->busy);
  bl_slices_merge(&use->queued, &part->queued);
}

static void add_blocked(const BlRangeSummary *summary, BlNodeSummary *node, uint32_t other,
                        int64_t length_ns) {
  if (!node->blocked_ns)
    node->blocked_ns = g_new0(int64_t, bl_recording_count_sources(summary->recording));
  node->blocked_ns[other] = MIN(node->blocked_ns[other] + length_ns, BL_TIME_MAX);
}

static void merge_node(const BlRangeSummary *whole, BlNodeSummary *node, const BlNodeSummary *part) {
  for (uint32_t other = 0; part->blocked_ns && other < whole->recording->nodes->len; other++)
    add_blocked(whole, node, other, part->blocked_ns[other]);
  merge_use(&node->normal, &part->normal);
  merge_use(&node->dirty, &part->dirty);
  for (uint32_t i = 0; i < node->schedulers; i++)
    merge_use(&node->of_scheduler[i], &part->of_scheduler[i]);
  bl_slices_merge(&node->suspended, &part->suspended);
  node->running_ns += part->running_ns;
  node->runs += part->runs;
}

static void merge_role(BlRoleSummary *role, const BlRoleSummary *part, const int64_t *running_ns) {
  role->runs += part->runs;
  role->stalls += part->stalls;
  role->running_ns += part->running_ns;
  role->queued_ns += part->queued_ns;
  role->unsplit_ns += part->unsplit_ns;
  role->dirty_ns += part->dirty_ns;
  role->blocked_ns += part->blocked_ns;
  role->awaited_ns += part->awaited_ns;
  if (part->busiest && running_ns[part->busiest] >= running_ns[role->busiest])
    role->busiest = part->busiest;
}

void bl_summary_merge(BlRangeSummary *whole, BlRangeSummary *part) {
  for (uint32_t id = 0; id < bl_recording_count_sources(whole->recording); id++)
    merge_node(whole, &whole->nodes[id], &part->nodes[id]);
  for (uint32_t id = 0; id < whole->roles->all->len; id++)
    merge_role(&whole->of_role[id], &part->of_role[id], whole->running_ns);
  g_array_append_vals(whole->stalls, part->stalls->data, part->stalls->len);
  bl_id_set_add_all(whole->has_answered, part->has_answered);
  free_sums(part);
  g_free(part);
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
  BlSpan running = bl_span_clip(run->running, summary->range);
  summary->running_ns[id] += bl_span_length(running);
  node->running_ns += bl_span_length(running);
  node->runs += bl_span_length(running) > 0;
  role->runs += bl_span_length(running) > 0;
  role->running_ns += bl_span_length(running);
  role->unsplit_ns += run->is_traced ? 0 : bl_span_length(running);
  role->dirty_ns += is_dirty ? bl_span_length(running) : 0;
  const BlBlock *block = &process_run->block;
  uint32_t awaited = block->callee ? block->callee : block->answerer;
  int64_t blocked_ns = bl_span_length(bl_span_clip(block->span, summary->range));
  role->blocked_ns += blocked_ns;
  summary->of_role[bl_summary_role_of(summary, awaited)].awaited_ns += blocked_ns;
  if (awaited && summary->actor_list->actors[awaited].node != process_run->process->node)
    add_blocked(summary, node, summary->actor_list->actors[awaited].node, blocked_ns);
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
