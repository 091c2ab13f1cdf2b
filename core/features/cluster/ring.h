/* What one set of schedulers did in a range: a node's, from its trace, or those that the logs are about.
 * Immutable. From a trace it reads every state in the range, and every message if those are wanted. */
#pragma once

#include "core/analysis/plot.h"
#include "core/features/cluster/transfer-sums.h"

/* In place of a node, or of a node's own log. */
#define BL_RING_OF_LOGS UINT32_MAX

/* Reads "2x6x2", or "2x6" for one thread to a core. */
bool bl_topology_parse(const char *text, BlTopology *topology, GError **error);

typedef enum { BL_WITHIN_CORE, BL_BETWEEN_CORES, BL_BETWEEN_PROCESSORS } BlDistance;

BlDistance bl_topology_distance(BlTopology topology, uint32_t one, uint32_t other);

typedef struct {
  uint32_t subject;
  uint32_t schedulers;
  bool is_of_messages;
  bool is_traced;
  BlTransferSums *sums; /* migrations or messages, between schedulers' numbers */
  GPtrArray *queues;    /* a BlPlot for each scheduler; empty if they are not known */
  int64_t *
      spawned; /* [step × schedulers + scheduler - 1]: processes that first ran there, up to the step's end */
} BlRing;

/* uint32_t: the sources that have schedulers to show, which are nodes and then their own logs; and then
 * BL_RING_OF_LOGS if other logs do. */
GArray *bl_ring_dup_subjects(const BlRecording *recording);

/* The node that a subject is of, or BL_NO_NODE. */
uint32_t bl_ring_find_node(const BlRecording *recording, uint32_t subject);

BlRing *bl_ring_new(BlReader *reader, uint32_t subject, BlSpan range, bool is_of_messages);
BlRing *bl_ring_ref(BlRing *ring);
void bl_ring_unref(BlRing *ring);

/* From the start of the range. BL_UNKNOWN stands for its end. */
int64_t bl_ring_count_spawned(const BlRing *ring, uint32_t scheduler, int64_t until_ns);
