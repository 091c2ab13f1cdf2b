/* The orders that processes can be put in, for lanes and for tables. */
#pragma once

#include "core/features/processes/figures.h"

/* Of the row that the VM's own processes share. */
#define BL_VM_FOLD_TITLE "The VM’s own"

typedef enum {
  BL_SORT_PID,
  BL_SORT_NAME,
  BL_SORT_ENTRY,
  BL_SORT_PARENT,
  BL_SORT_EXIT_REASON,
  BL_SORT_START,
  BL_SORT_LIFETIME,
  BL_SORT_BUSY, /* running time, and then active time */
  BL_SORT_RUNNABLE,
  BL_SORT_ACTIVE,
  BL_SORT_WAITING,
  BL_SORT_GC,
  BL_SORT_MIGRATIONS,
  BL_SORT_SENT,
  BL_SORT_SENT_MEAN,
  BL_SORT_RECEIVED,
  BL_SORT_RECEIVED_MEAN,
} BlSortKey;

typedef struct {
  BlSortKey key;
  bool is_descending;
} BlSort;

/* Something to be sorted, with the value that it is sorted by. */
typedef struct {
  const char *text;
  int64_t number;
  int64_t tie_break;
  uint32_t item; /* the caller's; equal values stay in the order of these */
} BlRanked;

/* `figures` may be the sum of a group, with `actor` standing for it. */
BlRanked bl_rank(BlSortKey key, const BlActorList *actor_list, const BlActor *actor, const BlFigures *figures,
                 int64_t lifetime_ns, uint32_t item);

/* What was not recorded goes last, in either direction. */
void bl_ranking_sort(BlRanked *items, size_t count, bool is_descending);
