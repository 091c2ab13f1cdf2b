/* What a process is, apart from its pid: its name, or else its entry point and its ancestors'. Processes that
 * do the same job share a role, and so do their counterparts in another recording. */
#pragma once

#include "core/base/id-set.h"
#include "core/store/catalog/actor-list.h"

/* The title of a role whose processes have neither a name nor a known entry point. */
#define BL_UNKNOWN_ROLE "unknown"

typedef struct {
  char *path;        /* "cart:init/1 ‹ cart_sup" */
  const char *title; /* the first of those */
  uint32_t node;
  uint32_t parent; /* a role, or 0 */
  uint32_t members;
} BlRole;

typedef struct {
  BlActorList *actor_list;
  uint32_t *of_actor; /* 0 for a port */
  GArray *all;        /* BlRole, by id; the first is unused. Each is of one node. */
} BlRoles;

BlRoles *bl_roles_new(BlActorList *actor_list);
void bl_roles_free(BlRoles *roles);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BlRoles, bl_roles_free)

static inline BlRole *bl_role(const BlRoles *roles, uint32_t id) {
  return &g_array_index(roles->all, BlRole, id);
}

/* Gives the processes of all roles with one title on one node to the first of those. */
void bl_roles_merge_namesakes(BlRoles *roles);

BlIdSet *bl_roles_dup_members(const BlRoles *roles, uint32_t id);
