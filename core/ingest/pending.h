/* Sends that wait for their other half: first in, first out for each key. It holds the most recent
 * `capacity` at most, so sends that are never received cost no more than that. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct {
  uint64_t sequence; /* of the send, among its node's events */
  uint32_t sender;
  uint32_t name; /* that it was sent to, if nobody is known to hold it */
} BlPendingSend;

typedef struct BlPending BlPending;

BlPending *bl_pending_new(uint32_t capacity);
void bl_pending_free(BlPending *pending);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BlPending, bl_pending_free)

void bl_pending_add(BlPending *pending, uint64_t key, BlPendingSend send);
bool bl_pending_take(BlPending *pending, uint64_t key, BlPendingSend *send);
