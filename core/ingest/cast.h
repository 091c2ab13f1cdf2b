/* The processes and ports of a recording while it is being tracked: who they are, and what the census
 * saw of them. Ids follow node and pid, so a node's actors have neighbouring ids. */
#pragma once

#include "core/ingest/chart-tracker.h"
#include "core/ingest/node-map.h"
#include "core/model/actor.h"

typedef struct {
  uint32_t address_id; /* one of its spellings */
  uint32_t node;
  bool is_port;
  bool is_traced;
  bool has_calls;
  bool has_scheduler_ids;
  BlSightings seen; /* on its node's axis */
  /* The trackers fill in the rest. Texts, functions and addresses are definition ids. */
  bool has_runs;
  bool has_runnable; /* Its runnable time is known. */
  bool is_runnable_inferred;
  bool is_accepted;   /* a port with no `open` that the recorder did not find at its start */
  bool awaits_task;   /* its real entry point comes in a message */
  uint16_t scheduler; /* the normal one that it last ran on, as far as pairing has come; or 0 */
  uint32_t name;
  uint32_t label;
  uint32_t entry;
  uint32_t driver;
  uint32_t behaviour;
  uint32_t parent_address;
  uint32_t remote_parent_address;
  uint32_t heap_words;
  uint32_t exit_reason;
  int64_t start_ns;
  int64_t end_ns;
} BlMember;

typedef struct {
  const BlDefinitions *definitions;
  const BlNodeMap *map;
  BlMember *members; /* by actor id */
  uint32_t limit;
  GArray *links;              /* BlLink; one between nodes may come twice */
  GArray *charts;             /* BlChartSource */
  uint32_t *actor_of_address; /* 0 for one that is not in the recording */
  uint32_t *first_of_node;    /* a node's ids end where the next node's begin */
} BlCast;

BlCast *bl_cast_new(const BlRecording *recording, const BlNodeMap *map, const BlCensus *census,
                    const BlDefinitions *definitions);
void bl_cast_free(BlCast *cast);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BlCast, bl_cast_free)

/* Its figures are 0 where they were recorded and unknown elsewhere. Texts are put in `texts`. */
BlActor bl_cast_describe(const BlCast *cast, const BlRecording *recording, uint32_t id, GStringChunk *texts);
