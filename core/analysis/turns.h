/* A process's life as turns: it waits, is woken, stands in a queue, and runs. Each turn has its messages,
 * and what woke it. */
#pragma once

#include "core/analysis/cause.h"
#include "core/store/roster.h"
#include "core/store/tracks.h"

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
  uint32_t peer;   /* an id in the roster, or 0 */
  uint32_t label;
  uint32_t size;
  uint8_t role; /* BlMessageRole */
  bool is_receive;
  bool is_cut;
  bool is_shared;
  bool is_unread;
} BlTurnMessage;

/* The three spans follow each other, and any can be empty. They are not clipped. */
typedef struct {
  BlSpan wait;
  BlSpan queue;
  BlSpan run;
  bool is_traced;     /* Otherwise the run is a time in which it was running or runnable. */
  bool is_sleep;      /* The wait is one that no message ends. */
  bool is_last;       /* of those that were asked for */
  uint32_t function;  /* where it waits */
  uint16_t scheduler; /* or BL_NO_SCHEDULER */
  BlStoredCause cause;
  BlWake wake;             /* the cause, as the findings tell causes apart */
  BlTurnMessage waking;    /* the receive that ended the wait, if one did */
  BlTurnMessage last_send; /* before the wait; its time is BL_UNKNOWN if there was none */
  int64_t gc_ns;
  GArray *collections; /* BlSpan */
  GArray *messages;    /* BlTurnMessage */
} BlTurn;

typedef struct BlTurns BlTurns;

BlTurns *bl_turns_new(BlReader *reader, const BlRoster *roster);
void bl_turns_free(BlTurns *turns);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BlTurns, bl_turns_free)

/* Starts on the turns of this process that overlap the span. */
void bl_turns_open(BlTurns *turns, const BlActor *process, BlSpan span);

/* NULL after the last. */
const BlTurn *bl_turns_next(BlTurns *turns);

static inline const BlTurnMessage *bl_turn_message(const BlTurn *turn, guint index) {
  return &g_array_index(turn->messages, BlTurnMessage, index);
}

/* Whether the other end of a send may be on another node. */
bool bl_turn_message_is_remote(const BlTurnMessage *message, const BlRoster *roster, const BlActor *process);
