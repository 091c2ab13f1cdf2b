/* The counters of locks, by class and by lock. They are sums over the whole recording, so no range narrows
 * them. */
#pragma once

#include "core/store/catalog/actor-list.h"

#define BL_HOW_TO_COUNT_LOCKS                                                                                \
  "It has no counters of locks. Open a file of lcnt:save, or record --with locks from a VM that was built "  \
  "with --enable-lock-counter and started with -emu_type lcnt."

/* Locks of one class and one name count as one, as the slots of a hash table do. */
typedef struct {
  uint32_t node;
  char *class;
  char *name; /* of a table, a process or a port, or a number; NULL for a whole class or a lock with none */
  bool is_class;
  int64_t locks;
  int64_t figures[BL_N_LOCK_FIGURES];
  const void *whole; /* the sum of its class */
} BlLockSum;

/* BlLockSum: each class and then its locks, those that were waited for longest first. */
GPtrArray *bl_lock_sums_find(BlReader *reader, const BlActorList *actor_list);

/* What a class guards, or NULL. */
const char *bl_lock_class_describe(const char *class);
