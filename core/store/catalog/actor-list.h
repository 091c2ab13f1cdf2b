/* Every process and port of a recording, in memory and immutable. Loading it takes time in proportion to
 * their number, so no frame waits for it. Equal entry points are the same pointer. */
#pragma once

#include "core/base/id-set.h"
#include "core/store/workspace.h"

typedef struct {
  BlActor *actors; /* by id; the first is unused */
  uint32_t limit;  /* one more than the largest id */
  BlIdSet
      *of_the_vm; /* as bl_actor_is_of_the_vm(), with those children of theirs of which nothing is known */
  GStringChunk *texts;
} BlActorList;

/* After an error it is empty. */
BlActorList *bl_actor_list_load(BlReader *reader);
BlActorList *bl_actor_list_ref(BlActorList *actor_list);
void bl_actor_list_unref(BlActorList *actor_list);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BlActorList, bl_actor_list_unref)
