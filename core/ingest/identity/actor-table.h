/* The processes and ports of a recording while it is being tracked: who they are, and what the input counts
 * saw of them. Those that are found together get their ids by node and pid. */
#pragma once

#include "core/ingest/identity/node-map.h"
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
  bool is_accepted;          /* a port with no `open` that the recorder did not find at its start */
  bool is_present;           /* at the start */
  bool lives_between_bursts; /* so its life is from its first sample or span to its last */
  bool awaits_task;          /* its real entry point comes in a message */
  uint32_t own_wake_ups;     /* runs that only answered the recorder, and have been taken out */
  uint32_t name;
  uint32_t label;
  uint32_t child_id;
  uint32_t entry;
  uint32_t driver;
  uint32_t behaviour;
  uint32_t parent_address;
  uint32_t remote_parent_address;
  uint32_t exit_reason;
  int64_t start_ns;
  int64_t end_ns;
} BlActorEntry;

static inline bool bl_actor_entry_has_exited(const BlActorEntry *member) {
  return member->exit_reason || member->end_ns > 0;
}

typedef struct {
  uint32_t node;
  uint32_t index; /* among its node's actors, by which a tracker keeps its own state for each */
} BlActorPlace;

typedef struct {
  const BlDefinitions *definitions;
  const BlNodeMap *map;
  BlActorEntry *members; /* by actor id; they move when the table grows */
  BlActorPlace *places;  /* likewise; id 0 is on BL_FOREIGN_NODE */
  uint32_t limit;
  uint32_t capacity;
  GPtrArray *ids_of_node;     /* GArray of uint32_t, by index */
  GArray *links;              /* BlLink; one between nodes may come twice */
  uint32_t *actor_of_address; /* 0 for one that is not in the recording */
  uint32_t address_limit;
} BlActorTable;

BlActorTable *bl_actor_table_new(const BlDefinitions *definitions, uint32_t nodes);

/* Gives its id. */
uint32_t bl_actor_table_add(BlActorTable *actor_table, BlActorEntry member);

/* Adds the actors that are new in the input counts, and brings what those show of the others up to date. */
void bl_actor_table_update(BlActorTable *actor_table, const BlRecording *recording, const BlNodeMap *map,
                           const BlInputCounts *input_counts);

static inline const GArray *bl_actor_table_get_ids(const BlActorTable *actor_table, uint32_t node) {
  return actor_table->ids_of_node->pdata[node];
}

void bl_actor_table_free(BlActorTable *actor_table);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BlActorTable, bl_actor_table_free)

/* Its figures are 0 where they were recorded and unknown elsewhere. Texts are put in `texts`. */
BlActor bl_actor_table_describe(const BlActorTable *actor_table, const BlRecording *recording, uint32_t id,
                                GStringChunk *texts);
