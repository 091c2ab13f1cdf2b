/* What processes did in a window of time, in a form that can be read backwards. */
#pragma once

#include "core/features/processes/critical-path.h"
#include "core/features/processes/runs.h"

/* A run, a collection, a time in a run queue, or a wait. A process that waits for an answer is woken by every
 * other message too, and all of that is one wait here. */
typedef struct {
  BlSpan span;
  BlPathPart part;
  bool is_wait;
  bool is_answered;  /* by a reply */
  uint32_t function; /* of a wait */
  uint32_t waker;    /* the process that ended it, or 0 */
  uint32_t label;    /* of that one's message */
  int64_t woken_ns;  /* when that was sent, but no later than the wait's end */
  int64_t ran_ns;    /* if no record tells when it was sent: when this process ran next; else 0 */
} BlStretch;

typedef struct {
  GArray *stretches; /* BlStretch, in order */
  GArray *messages;  /* BlRunMessage, in order */
} BlLife;

typedef struct BlLives BlLives;

BlLives *bl_lives_new(BlReader *reader, const BlActorList *actor_list);
void bl_lives_free(BlLives *lives);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BlLives, bl_lives_free)

/* Forgets those that it has read. */
void bl_lives_set_window(BlLives *lives, BlSpan window);

/* It is read the first time that it is asked for. */
const BlLife *bl_lives_get(BlLives *lives, uint32_t process);

/* The last that starts before the time, or NULL. */
const BlStretch *bl_life_find_stretch(const BlLife *life, int64_t time_ns);

/* How many of its messages are from before the time. */
guint bl_life_count_messages(const BlLife *life, int64_t time_ns);

static inline const BlRunMessage *bl_life_message(const BlLife *life, guint index) {
  return &g_array_index(life->messages, BlRunMessage, index);
}
