/* Which processes and ports get a lane on the timeline, and in what order. Immutable.
 * Several nodes each have theirs under a heading. A crowd of unnamed ones with one entry point stays
 * together, placed by its sum. Its first few get their own lanes, and the rest share one. The VM's own
 * processes share the last lane. */
#pragma once

#include "core/features/code/profile-query.h"
#include "core/features/processes/ranking.h"
#include "core/features/processes/supervision.h"

typedef struct {
  BlSort sort;
  BlGroupKind grouping;
  uint32_t unfolded; /* one of the VM's own processes that keeps its place, or 0 */
  const char *search;
  const BlIdSet *only; /* NULL for everyone who lives in the range */
  bool folds_crowds;
  const BlIdSet *opened_folds; /* by BlLaneFold.key */
} BlLaneOptions;

typedef struct {
  uint32_t key;      /* the same in every range */
  const char *entry; /* NULL for the VM's own */
  bool is_open;
  GArray *members; /* uint32_t */
} BlLaneFold;

typedef struct {
  uint32_t actor;
  bool is_open; /* into its call stack */
  /* In place of an actor. */
  const BlLaneFold *fold;
  uint32_t stack_of; /* a process, of whose call stack this is one level */
  uint32_t level;
  const char *heading; /* of the node or the group whose lanes follow */
} BlLane;

typedef struct {
  GArray *lanes;   /* BlLane */
  uint32_t actors; /* in them, folded or not */
} BlLaneList;

typedef struct {
  BlActorList *actor_list; /* NULL in a first order */
  BlLaneList processes;
  BlLaneList ports;
  BlIdSet *listed_processes;
  GPtrArray *folds;
  GStringChunk *texts;
} BlLaneOrder;

BlLaneOrder *bl_lane_order_new(const BlRecording *recording, const BlRangeFigures *figures,
                               const BlLaneOptions *options);

/* Before it is shared: gives each of these processes a lane for each level that its stack has in the range.
 */
void bl_lane_order_open_stacks(BlLaneOrder *order, BlReader *reader, const BlProfileQuery *opened);

/* The busiest few, at a cost that does not depend on the recording: for the first frame. */
BlLaneOrder *bl_lane_order_new_first(BlReader *reader);

/* For what has no place among the processes' lanes. */
#define BL_NO_POSITION UINT32_MAX

/* The position of a process's own lane. `order` may be NULL. */
uint32_t bl_lane_order_find(const BlLaneOrder *order, uint32_t process);

BlLaneOrder *bl_lane_order_ref(BlLaneOrder *order);
void bl_lane_order_unref(BlLaneOrder *order);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BlLaneOrder, bl_lane_order_unref)
