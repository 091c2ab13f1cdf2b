#include "core/findings/survey.h"

#include "core/findings/samples.h"

#include <math.h>

BlSurvey *bl_survey_new(BlReader *reader, BlRoster *roster, BlSpan range) {
  const BlRecording *recording = bl_reader_get_recording(reader);
  BlRoles *roles = bl_roles_new(roster);
  BlSurvey *survey = g_new(BlSurvey, 1);
  *survey = (BlSurvey){reader,
                       recording,
                       roster,
                       roles,
                       range,
                       g_new0(BlNodeSurvey, MAX(bl_recording_count_sources(recording), 1)),
                       g_new0(BlRoleSurvey, roles->all->len),
                       g_new0(int64_t, roster->limit),
                       .stalls = g_array_new(FALSE, FALSE, sizeof(BlStall)),
                       .texts = g_string_chunk_new(1024),
                       .has_answered = bl_id_set_new()};
  for (uint32_t id = 0; id < bl_recording_count_sources(recording); id++) {
    const BlNode *node = bl_recording_source(recording, id);
    survey->nodes[id] =
        (BlNodeSurvey){id,
                       node,
                       node->schedulers,
                       .has_queues = node->contents & (BL_HAS_PROCESS_PROFILE | BL_HAS_INFERRED_RUNNABLE |
                                                       BL_HAS_RECEIVES) &&
                                     node->contents & (BL_HAS_RUNS | BL_HAS_UNSPLIT_ACTIVE),
                       .has_lives = node->facts.recorder && node->contents & BL_HAS_RUNS,
                       .of_scheduler = g_new0(BlUse, node->schedulers)};
  }
  for (const BlActor *actor = roster->actors + 1; actor < roster->actors + roster->limit; actor++)
    survey->nodes[actor->node].has_lives |= actor->start_ns != BL_UNKNOWN || actor->end_ns != BL_UNKNOWN;
  return survey;
}

void bl_survey_free(BlSurvey *survey) {
  for (uint32_t id = 0; id < bl_recording_count_sources(survey->recording); id++)
    g_free(survey->nodes[id].of_scheduler);
  g_free(survey->nodes);
  g_free(survey->of_role);
  g_free(survey->running_ns);
  g_array_unref(survey->stalls);
  g_string_chunk_free(survey->texts);
  bl_id_set_unref(survey->has_answered);
  bl_roles_free(survey->roles);
  g_free(survey);
}

static void add_use(BlUse *use, BlSpan range, const BlTurn *turn) {
  bl_strip_add(&use->busy, range, turn->run);
  bl_strip_add(&use->queued, range, turn->queue);
}

static bool is_alive_only(const BlStride *stride) {
  return bl_figures_busy_ns(&stride->process->figures) == BL_UNKNOWN;
}

void bl_survey_see(BlSurvey *survey, const BlStride *stride) {
  const BlTurn *turn = stride->turn;
  uint32_t id = stride->process->id;
  BlNodeSurvey *node = &survey->nodes[stride->process->node];
  BlRoleSurvey *role = &survey->of_role[bl_survey_role_of(survey, id)];
  if (is_alive_only(stride))
    return;
  bool is_dirty = turn->scheduler == BL_DIRTY_SCHEDULER;
  add_use(is_dirty ? &node->dirty : &node->normal, survey->range, turn);
  if (!is_dirty && turn->scheduler <= node->schedulers)
    add_use(&node->of_scheduler[turn->scheduler - 1], survey->range, turn);
  if (bl_turn_is_suspended(turn))
    bl_strip_add(&node->suspended, survey->range, turn->wait);
  bl_strip_add(&survey->blocked, survey->range, stride->block.span);
  BlSpan run = bl_span_clip(turn->run, survey->range);
  survey->running_ns[id] += bl_span_length(run);
  node->running_ns += bl_span_length(run);
  node->runs += bl_span_length(run) > 0;
  role->runs += bl_span_length(run) > 0;
  role->running_ns += bl_span_length(run);
  role->dirty_ns += is_dirty ? bl_span_length(run) : 0;
  role->queued_ns += bl_span_length(bl_span_clip(turn->queue, survey->range));
  role->busiest = survey->running_ns[id] >= survey->running_ns[role->busiest] ? id : role->busiest;
  BlStall stall = {id, run, bl_span_length(run) - turn->gc_ns};
  if (turn->is_traced && !is_dirty && stall.length_ns >= BL_STALL_NS) {
    g_array_append_val(survey->stalls, stall);
    role->stalls++;
  }
}

/* Where running and runnable cannot be told apart, whoever has no scheduler is in a queue. */
static void split_active(BlNodeSurvey *node) {
  for (int slice = 0; node->schedulers > 0 && slice < BL_SLICES; slice++) {
    double excess = MAX(node->normal.busy.of[slice] - node->schedulers, 0);
    node->normal.busy.of[slice] -= excess;
    node->normal.queued.of[slice] += excess;
  }
}

void bl_survey_finish(BlSurvey *survey) {
  bl_samples_add(survey);
  for (uint32_t id = 0; id < survey->recording->nodes->len; id++)
    if (survey->nodes[id].node->contents & BL_HAS_UNSPLIT_ACTIVE)
      split_active(&survey->nodes[id]);
}

double bl_survey_capacity(const BlNodeSurvey *node) {
  return node->schedulers > 0 ? node->schedulers : MAX(round(bl_strip_peak(&node->normal.busy)), 2);
}

uint32_t bl_survey_count_idle(const BlNodeSurvey *node, int slice) {
  uint32_t idle = 0;
  for (uint32_t i = 0; bl_survey_knows_each_scheduler(node) && i < node->schedulers; i++)
    idle += node->of_scheduler[i].busy.of[slice] <= BL_IDLE_SHARE;
  return idle;
}

int64_t bl_survey_elapsed(const BlSurvey *survey, uint32_t node, int64_t running_ns) {
  double beside = (double)survey->nodes[node].running_ns / (double)bl_span_length(survey->range);
  return (int64_t)((double)running_ns / MAX(beside, 1));
}
