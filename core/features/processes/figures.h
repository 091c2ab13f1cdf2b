/* What processes and ports did within a range. Exact. */
#pragma once

#include "core/store/catalog/actor-list.h"

BlFigures bl_actor_figures(BlReader *reader, const BlActor *actor, BlSpan range);

/* Everyone's figures, immutable. */
typedef struct {
  BlActorList *actor_list;
  BlSpan range;
  BlFigures *of_actor; /* by id; NULL when the range is the whole recording */
  int64_t *samples;    /* by id; NULL unless the recording has nothing else */
} BlRangeFigures;

/* Costs a pass over the chunk directory, and decodes the chunks that the range's edges cut. */
BlRangeFigures *bl_range_figures_new(BlReader *reader, BlActorList *actor_list, BlSpan range);
BlRangeFigures *bl_range_figures_ref(BlRangeFigures *figures);
void bl_range_figures_unref(BlRangeFigures *figures);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BlRangeFigures, bl_range_figures_unref)

static inline const BlFigures *bl_range_figures_get(const BlRangeFigures *figures, uint32_t id) {
  return figures->of_actor ? &figures->of_actor[id] : &figures->actor_list->actors[id].figures;
}

/* How long the actor lived within the range and the recording; unknown with no time axis. */
int64_t bl_actor_lifetime_ns(const BlActor *actor, const BlRecording *recording, BlSpan range);

/* The part of its waiting time in which it awaited an answer. BL_UNKNOWN without its states and its sends. */
int64_t bl_actor_blocked_ns(BlReader *reader, const BlActor *actor, BlSpan range);
