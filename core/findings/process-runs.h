/* A process's runs, with the waits in which it was blocked on another's answer. A server that waits for its
 * next request is not blocked. One that waits for a reply is, however often other messages wake it. */
#pragma once

#include "core/features/processes/runs.h"

typedef struct {
  BlSpan span;       /* empty if there is none */
  uint32_t answerer; /* 0 if no answer came */
  uint32_t callee;   /* if it asked with a call; else 0 */
  uint32_t label;    /* of what it asked */
} BlBlock;

typedef struct {
  const BlActor *process;
  const BlRun *run;
  BlBlock block;  /* that this run ends */
  BlSpan silence; /* in which it only waited and looked at its mailbox, if this run ends that; else empty */
} BlProcessRun;

typedef struct BlProcessRuns BlProcessRuns;

BlProcessRuns *bl_process_runs_new(BlReader *reader, const BlActorList *actor_list);
void bl_process_runs_free(BlProcessRuns *process_runs);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BlProcessRuns, bl_process_runs_free)

void bl_process_runs_open(BlProcessRuns *process_runs, const BlActor *process, BlSpan range);

/* NULL after the last. */
const BlProcessRun *bl_process_runs_next(BlProcessRuns *process_runs);
