/* The stages in which a script is read. The first three are of one process, whose steps they change. */
#pragma once

#include "core/features/processes/runs.h"
#include "core/features/what-if/script.h"

/* What a process has asked of one peer, and has been asked by it. */
typedef struct {
  uint32_t process; /* that this is about; for any other it is stale */
  uint32_t asked;   /* messages that the peer has not answered */
  uint32_t oldest;  /* of the peer's unanswered requests, which are chained by their links; or 0 */
  uint32_t newest;
} BlExchange;

typedef struct {
  const BlActorList *actor_list;
  const BlIdSet *loops;  /* the functions in which behaviours idle */
  BlExchange *exchanges; /* by peer */
  uint32_t process;
  BlPart *part;
  GArray *steps; /* BlStep; the first is its birth */
} BlDraft;

/* Tells answers from requests, and decides what each wait was for. */
void bl_draft_explain_waits(BlDraft *draft);

/* Finds the waits that end by the clock. */
void bl_draft_find_pace(BlDraft *draft);

/* Appends the steps to the script's, with a job for each request. */
void bl_draft_append_jobs(BlDraft *draft, GArray *steps);

/* These take a script whose steps are linked. */
void bl_script_find_pools(BlScript *script);
void bl_script_find_clients(BlScript *script);
void bl_script_find_bystanders(BlScript *script);

/* For a recording with no spans: the calls that took the most time. */
void bl_script_choose_calls(BlScript *script, BlReader *reader);
