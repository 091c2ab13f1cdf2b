/* Sends that wait for their other half: first in, first out for each key. It holds the most recent
 * `capacity` at most, so sends that are never received cost no more than that. */
#pragma once

#include "core/model/event.h"

typedef struct {
  uint64_t sequence; /* of the send, among its node's events */
  int64_t time_ns;   /* BL_UNKNOWN off the time axis */
  uint32_t sender;
  uint32_t receiver; /* 0 if it is not yet known */
  uint32_t name;     /* that it was sent to, if nobody is known to hold it */
  uint32_t label;
  uint32_t call;        /* of a request: its id */
  uint32_t parent_call; /* the one that its sender was serving, or 0 */
  BlMessageRole role;
  uint16_t scheduler;
} BlPendingSend;

typedef struct BlPending BlPending;

BlPending *bl_pending_new(uint32_t capacity);
void bl_pending_free(BlPending *pending);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BlPending, bl_pending_free)

void bl_pending_add(BlPending *pending, uint64_t key, BlPendingSend send);
bool bl_pending_take(BlPending *pending, uint64_t key, BlPendingSend *send);

/* The first from this sender, if it is among the first few; and otherwise the first, unless none is from it.
 */
bool bl_pending_take_from(BlPending *pending, uint64_t key, uint32_t sender, BlPendingSend *send);
bool bl_pending_take_oldest(BlPending *pending, BlPendingSend *send);

/* What bl_pending_take() would give, or NULL. */
const BlPendingSend *bl_pending_peek(BlPending *pending, uint64_t key);

/* The oldest first. */
void bl_pending_visit(const BlPending *pending, void (*visit)(const BlPendingSend *send, gpointer data),
                      gpointer data);
