/* What several kinds of finding need to know of a range: the load of each node, and what each role did. */
#pragma once

#include "core/analysis/roles.h"
#include "core/findings/strides.h"
#include "core/findings/strip.h"
#include "core/findings/thresholds.h"

typedef struct {
  BlStrip busy;
  BlStrip queued;
} BlUse;

typedef struct {
  uint32_t id;
  const BlNode *node;
  uint32_t schedulers; /* online; 0 if that is not known */
  bool has_queues;
  bool has_samples;
  bool has_lives; /* any birth or exit */
  BlUse normal;
  BlUse dirty;
  BlUse *of_scheduler; /* from number 1, at index 0 */
  BlStrip suspended;   /* senders to other nodes */
  BlStrip cpu_got;     /* these two by the samples alone */
  BlStrip cpu_wanted;
  uint32_t cpu_series;
  uint32_t queue_series;
  int64_t running_ns;
  int64_t runs;
  int64_t least_episode_ns; /* Where queues are sampled, a shorter one may be chance. */
} BlNodeSurvey;

/* A run on a normal scheduler that took long, not counting its collections. */
typedef struct {
  uint32_t process;
  BlSpan run;
  int64_t length_ns;
} BlStall;

typedef struct {
  int64_t runs;
  int64_t stalls;
  int64_t running_ns;
  int64_t queued_ns;
  int64_t dirty_ns;
  uint32_t busiest; /* a member */
} BlRoleSurvey;

typedef struct {
  BlReader *reader;
  const BlRecording *recording;
  const BlRoster *roster;
  BlRoles *roles;
  BlSpan range;
  BlNodeSurvey *nodes;
  BlRoleSurvey *of_role;
  int64_t *running_ns; /* by actor */
  GArray *stalls;      /* BlStall, by process */
  GStringChunk *texts;
  BlStrip blocked;       /* processes */
  BlIdSet *has_answered; /* those that told their parent of an error, and exited */
} BlSurvey;

/* The range is not empty. */
BlSurvey *bl_survey_new(BlReader *reader, BlRoster *roster, BlSpan range);
void bl_survey_free(BlSurvey *survey);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BlSurvey, bl_survey_free)

void bl_survey_see(BlSurvey *survey, const BlStride *stride);

/* After the last stride: adds what the samples tell. */
void bl_survey_finish(BlSurvey *survey);

/* With none known, there are taken to be two, or as many as ever ran at once. */
double bl_survey_capacity(const BlNodeSurvey *node);

static inline bool bl_survey_knows_each_scheduler(const BlNodeSurvey *node) {
  return node->has_samples || node->node->contents & BL_HAS_SCHEDULER_RUNS;
}

/* Of the schedulers; 0 if that is not known. */
uint32_t bl_survey_count_idle(const BlNodeSurvey *node, int slice);

/* The elapsed time that so much running time took, with others running beside it. */
int64_t bl_survey_elapsed(const BlSurvey *survey, uint32_t node, int64_t running_ns);

static inline uint32_t bl_survey_role_of(const BlSurvey *survey, uint32_t process) {
  return survey->roles->of_actor[process];
}

static inline bool bl_turn_is_suspended(const BlTurn *turn) {
  return turn->wake == BL_WAKE_BUFFER && bl_span_length(turn->wait) >= BL_SUSPENSION_NS;
}
