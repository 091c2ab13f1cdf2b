/* The state of one replay, which its three parts share: plan.c makes the jobs, replay.c plays them, and
 * limit.c finds what held them back. */
#pragma once

#include "core/features/what-if/replay.h"

/* Of jobs or of grants, chained by their `next`. Id 0 is none. */
typedef struct {
  uint32_t head, tail;
} BlQueue;

typedef struct {
  int64_t left_ns;    /* of the work of its last step */
  int64_t slice_ns;   /* left until it is preempted */
  uint32_t step, end; /* those that it has not passed */
  uint32_t process;
  uint32_t mailbox;
  uint32_t awaited; /* how many things have to happen before it can begin */
  uint32_t cause;   /* the step that it last had to wait for */
  uint32_t next;
  uint32_t edge;      /* the first from it, or 0 */
  bool follows_end;   /* of the job before it */
  bool follows_start; /* likewise */
  bool is_woken;      /* from the wait at its step */
} BlJobState;

/* A job cannot begin until so long after another has ended. */
typedef struct {
  int64_t delay_ns;
  uint32_t job;
  uint32_t next;
} BlEdge;

/* Of one process, or shared by several instances. */
typedef struct {
  uint32_t idle;
  BlQueue jobs;
} BlMailbox;

typedef struct {
  uint32_t size; /* 0 if its grants are played as they were recorded */
  uint32_t free;
  BlQueue grants;
} BlPoolState;

typedef struct {
  const BlScript *script;
  const BlConditions *conditions;
  BlStep *steps;
  GArray *jobs;      /* BlJobState; the first is unused */
  GArray *edges;     /* BlEdge, likewise */
  GArray *mailboxes; /* BlMailbox */
  BlPoolState *pools;
  const BlIdSet *ordered; /* servers that keep their recorded order */
  /* By step. */
  uint32_t *job_of; /* that it begins, or that waits at it */
  uint32_t *causes;
  int64_t *passed_ns;
} BlSimulation;

static inline BlJobState *bl_simulation_job(const BlSimulation *simulation, uint32_t id) {
  return &g_array_index(simulation->jobs, BlJobState, id);
}

/* NULL unless the step is part of a grant of a pool that is being simulated. */
static inline const BlGrant *bl_simulation_grant(const BlSimulation *simulation, uint32_t step) {
  uint32_t id = simulation->steps[step].grant;
  const BlGrant *grant = id ? &g_array_index(simulation->script->grants, BlGrant, id - 1) : NULL;
  return grant && simulation->pools[grant->pool].size ? grant : NULL;
}

static inline int64_t bl_simulation_switch_ns(const BlConditions *conditions, const BlScriptNode *node) {
  return node->switch_ns - (conditions->is_traced ? 0 : node->tracer_switch_ns);
}

/* The switches of a process's preemptions count as its work. */
static inline double bl_simulation_scale(const BlSimulation *simulation, uint32_t process) {
  const BlConditions *conditions = simulation->conditions;
  const BlScript *script = simulation->script;
  const BlPart *part = &script->parts[process];
  const BlScriptNode *node = &script->nodes[script->roles->actor_list->actors[process].node];
  double switching_ns = (double)part->preemptions * (double)bl_simulation_switch_ns(conditions, node);
  return (conditions->scale ? conditions->scale[process] : 1) *
         (1 + switching_ns / (double)MAX(part->work_ns, 1) -
          (conditions->is_traced ? 0 : part->tracer_share));
}

void bl_simulation_plan(BlSimulation *simulation);

/* Goes back from the last step of the bulk. `utilisation` is that of the busiest node's schedulers. */
void bl_simulation_find_limit(const BlSimulation *simulation, uint32_t last, double utilisation,
                              BlReplay *replay);
