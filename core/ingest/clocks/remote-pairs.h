/* Pairs the messages that go from one node to another, before any node is tracked.
 *
 * Those with one content and one receiver pair oldest first. Where they all come from one node and none is
 * missing, that needs no clock, so these pairs give the clock offsets. The rest then pair by aligned time,
 * and only if the receiver was traced from the send on.
 *
 * The ends of the messages are sorted by content, and the pairs back into the order of the events. Both sorts
 * spill to disk, so memory grows only by a bit for each different message. */
#pragma once

#include "core/ingest/identity/actor-table.h"
#include "core/ingest/sort/sorter.h"

#include <gio/gio.h>

/* What one end of a paired message learns of the other. */
typedef struct {
  uint32_t peer;        /* an actor */
  int64_t peer_time_ns; /* from the origin of the peer's node */
  BlMessageRole role;
} BlRemoteEnd;

typedef struct {
  BlRecording *recording;
  const BlActorTable *actor_table;
  const BlSorter *sorter;
  const char *spill_folder; /* as for bl_sorter_new() */
  /* For each node, the time from which its events are wanted and are numbered; or NULL for all events. Only
   * then are the nodes' clock offsets estimated. */
  const int64_t *since_ns;
  GCancellable *cancellable;
} BlPairing;

typedef struct BlRemotePairs BlRemotePairs;

BlRemotePairs *bl_remote_pairs_find(const BlPairing *pairing, GError **error);
void bl_remote_pairs_free(BlRemotePairs *pairs);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BlRemotePairs, bl_remote_pairs_free)

/* For a node's event of this number on its time axis. Nodes and numbers are asked for in rising order. False
 * if it is no end of a pair. */
bool bl_remote_pairs_take(BlRemotePairs *pairs, uint32_t node, uint64_t sequence, BlRemoteEnd *end);
bool bl_remote_pairs_check(const BlRemotePairs *pairs, GError **error);
