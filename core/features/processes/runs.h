/* Reads a process's stored states as runs. Each comes with the gap before it, in which the process waited,
 * was woken and stood in a run queue; with its messages; and with what woke it. */
#pragma once

#include "core/features/scheduling/cause.h"
#include "core/store/catalog/actor-list.h"
#include "core/store/tracks/tracks.h"

typedef enum {
  BL_WAKE_UNKNOWN, /* or there was no wait */
  BL_WAKE_MESSAGE, /* from a recorded process */
  BL_WAKE_EXIT,    /* of one */
  BL_WAKE_TIMER,
  BL_WAKE_OUTSIDE, /* a message from a port, or from someone who was not recorded */
  BL_WAKE_BUFFER,  /* It was suspended in a send to another node, or before any send that was recorded. */
} BlWake;

typedef struct {
  int64_t time_ns;
  int64_t sent_ns; /* of a paired receive; else BL_UNKNOWN */
  uint32_t peer;   /* an id in the actor list, or 0 */
  uint32_t label;
  uint32_t size;
  uint8_t role; /* BlMessageRole */
  bool is_receive;
  bool is_cut;
  bool is_shared;
  bool is_unread;
} BlRunMessage;

/* The three spans follow each other, and any can be empty. They are not clipped. */
typedef struct {
  BlSpan wait;
  BlSpan queue;
  BlSpan running;
  bool is_traced;     /* Otherwise the run is a time in which it was running or runnable. */
  bool is_sleep;      /* The wait is one that no message ends. */
  bool is_last;       /* of those that were asked for */
  uint32_t function;  /* where it waits */
  uint16_t scheduler; /* or BL_NO_SCHEDULER */
  BlStoredCause cause;
  BlWake wake;            /* the cause, as the findings tell causes apart */
  BlRunMessage waking;    /* the receive that ended the wait, if one did */
  BlRunMessage last_send; /* before the wait; its time is BL_UNKNOWN if there was none */
  int64_t gc_ns;
  GArray *collections; /* BlSpan */
  GArray *messages;    /* BlRunMessage */
} BlRun;

typedef struct BlRuns BlRuns;

BlRuns *bl_runs_new(BlReader *reader, const BlActorList *actor_list);
void bl_runs_free(BlRuns *runs);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BlRuns, bl_runs_free)

/* Starts on the runs of this process that overlap the span. */
void bl_runs_open(BlRuns *runs, const BlActor *process, BlSpan span);

/* NULL after the last. */
const BlRun *bl_runs_next(BlRuns *runs);

static inline const BlRunMessage *bl_run_message(const BlRun *run, guint index) {
  return &g_array_index(run->messages, BlRunMessage, index);
}

/* Whether the other end of a send may be on another node. */
bool bl_run_message_is_remote(const BlRunMessage *message, const BlActorList *actor_list,
                              const BlActor *process);
