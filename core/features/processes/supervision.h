/* Which supervisor or application each process belongs to, by its ancestors. */
#pragma once

#include "core/store/catalog/actor-list.h"

typedef enum { BL_GROUP_BY_ROLE, BL_GROUP_BY_SUPERVISOR, BL_GROUP_BY_APPLICATION } BlGroupKind;

/* By actor: the process that heads its group, or 0. That is its nearest supervisor, or itself if it is one.
 * Of an application it is the master, or else the topmost supervisor. NULL when grouping by role. */
uint32_t *bl_supervision_dup_heads(const BlActorList *actor_list, BlGroupKind kind);

/* `head` may be 0. */
char *bl_supervision_dup_heading(const BlActorList *actor_list, BlGroupKind kind, uint32_t head);
