/* What several kinds of finding need to know of a range: the load of each node, and what each role did. */
#pragma once

#include "core/analysis/roles.h"
#include "core/features/memory/holders.h"
#include "core/features/requests/routes.h"
#include "core/findings/process-runs.h"
#include "core/findings/slices.h"
#include "core/findings/thresholds.h"
#include "core/store/catalog/code.h"

typedef struct {
  BlSlicedSeries busy;
  BlSlicedSeries queued;
} BlUse;

typedef struct {
  uint32_t id;
  const BlNode *node;
  uint32_t schedulers; /* online; 0 if that is not known */
  bool has_queues;
  bool has_samples;
  bool has_lives;  /* any birth or exit */
  bool has_stacks; /* by the NIF's sampler */
  bool has_holders;
  BlUse normal;
  BlUse dirty;
  BlUse *of_scheduler;      /* from number 1, at index 0 */
  BlSlicedSeries suspended; /* senders to other nodes */
  BlSlicedSeries cpu_got;   /* these two by the samples alone */
  BlSlicedSeries cpu_wanted;
  uint32_t cpu_series;
  uint32_t queue_series;
  double traced_share; /* of the range; less than 1 if it was traced in bursts */
  int64_t running_ns;
  int64_t runs;
  int64_t *blocked_ns; /* by node: how long its processes were blocked on that one's; NULL if on no other's */
  int64_t least_episode_ns; /* Where queues are sampled, a shorter one may be chance. */
} BlNodeSummary;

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
  int64_t unsplit_ns; /* of the running time: that in which it may have been in a run queue instead */
  int64_t dirty_ns;
  int64_t blocked_ns; /* on answers */
  int64_t awaited_ns; /* for which others were blocked on it */
  int64_t lived_ns;
  uint32_t busiest; /* a member */
} BlRoleSummary;

typedef struct {
  BlReader *reader;
  const BlRecording *recording;
  const BlActorList *actor_list;
  BlRoles *roles;
  BlSpan range;
  BlNodeSummary *nodes;
  BlRoleSummary *of_role;
  int64_t *running_ns; /* by actor */
  GArray *stalls;      /* BlStall, by process */
  GStringChunk *texts;
  BlCode *code;
  BlHolders *holders;
  BlRoutes *routes;      /* found by the walk */
  int64_t stands_for_ns; /* if the range is a burst: the time of which it is the sample; else 0 */
  BlIdSet *has_answered; /* those that told their parent of an error, and exited */
} BlRangeSummary;

/* The range is not empty. */
BlRangeSummary *bl_summary_new(BlReader *reader, BlActorList *actor_list, BlSpan range);
void bl_summary_free(BlRangeSummary *summary);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BlRangeSummary, bl_summary_free)

/* For a part of the processes, which another thread may see. It borrows all but the sums from the whole. */
BlRangeSummary *bl_summary_new_part(const BlRangeSummary *whole, BlReader *reader);

/* Adds the part's sums, and frees it. Parts are merged in the order of their processes. */
void bl_summary_merge(BlRangeSummary *whole, BlRangeSummary *part);

void bl_summary_see(BlRangeSummary *summary, const BlProcessRun *process_run);

/* After the last run: adds what the samples tell. */
void bl_summary_finish(BlRangeSummary *summary);

/* With none known, there are taken to be two, or as many as ever ran at once. */
double bl_summary_capacity(const BlNodeSummary *node);

static inline bool bl_summary_knows_each_scheduler(const BlNodeSummary *node) {
  return node->has_samples || node->node->contents & BL_HAS_SCHEDULER_RUNS;
}

static inline int64_t bl_summary_blocked_on(const BlNodeSummary *node, uint32_t other) {
  return node->blocked_ns ? node->blocked_ns[other] : 0;
}

/* Of the schedulers; 0 if that is not known. */
uint32_t bl_summary_count_idle(const BlNodeSummary *node, int slice);

/* The elapsed time that so much running time took, with others running beside it. */
int64_t bl_summary_elapsed(const BlRangeSummary *summary, uint32_t node, int64_t running_ns);

/* What a node's sums over events are shares of. */
static inline double bl_summary_traced_ns(const BlRangeSummary *summary, uint32_t node) {
  return MAX(summary->nodes[node].traced_share * (double)bl_span_length(summary->range), 1);
}

static inline uint32_t bl_summary_role_of(const BlRangeSummary *summary, uint32_t process) {
  return summary->roles->of_actor[process];
}

static inline bool bl_role_is_unsplit(const BlRoleSummary *role) {
  return role->unsplit_ns > role->running_ns / 10;
}

static inline bool bl_run_is_suspended(const BlRun *run) {
  return run->wake == BL_WAKE_BUFFER && bl_span_length(run->wait) >= BL_SUSPENSION_NS;
}
