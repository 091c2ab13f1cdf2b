/* Pairs the messages that cross from one node to another, before any node is tracked.
 *
 * Those with one content and one receiver pair oldest first. Where they all come from one node and none is
 * missing, that needs no clock, so these pairs give the clock offsets. The rest then pair by aligned time.
 * Memory grows with such messages, by about 100 bytes each. */
#pragma once

#include "core/ingest/cast.h"
#include "core/ingest/sorter.h"

#include <gio/gio.h>

/* One end of a paired message, and what it learns of the other. */
typedef struct {
  uint64_t sequence;    /* among its node's events on the time axis */
  int64_t peer_time_ns; /* from the peer's node's origin */
  uint32_t peer;        /* an actor */
  BlMessageRole role;
} BlCrossing;

/* For each node, an array of BlCrossing in sequence. */
typedef GPtrArray BlCrossings;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BlCrossings, g_ptr_array_unref)

/* It also sets the nodes' clock offsets. */
BlCrossings *bl_crossings_find(BlRecording *recording, const BlCast *cast, BlSorter *sorter,
                               GCancellable *cancellable, GError **error);
