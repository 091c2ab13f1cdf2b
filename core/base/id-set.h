/* A set of small ids, one bit each. Once it is shared it is no longer changed, so threads need no lock. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct BlIdSet BlIdSet;

BlIdSet *bl_id_set_new(void);
BlIdSet *bl_id_set_copy(const BlIdSet *set);
BlIdSet *bl_id_set_ref(BlIdSet *set);
void bl_id_set_unref(BlIdSet *set);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BlIdSet, bl_id_set_unref)

void bl_id_set_put(BlIdSet *set, uint32_t id, bool is_member);
void bl_id_set_add_all(BlIdSet *set, const BlIdSet *more);

/* For the readers, NULL is the empty set. */
bool bl_id_set_has(const BlIdSet *set, uint32_t id);
uint32_t bl_id_set_count(const BlIdSet *set);

/* The smallest member above `id`, or 0. Ids start at 1. */
uint32_t bl_id_set_next(const BlIdSet *set, uint32_t id);

/* The member with `n` smaller ones, or 0. */
uint32_t bl_id_set_nth(const BlIdSet *set, uint32_t n);

/* The members (uint32_t), smallest first. */
GArray *bl_id_set_dup_array(const BlIdSet *set);
