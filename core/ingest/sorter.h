/* Puts events in time order in bounded memory. Runs are sorted and spilled on a thread of their own while
 * the importers go on, and merged afterwards. Events with equal times keep the order of their sources,
 * and within a source the order in which they were pushed. */
#pragma once

#include "core/model/event.h"

typedef struct BlSorter BlSorter;

/* The spill file has no name, so nothing of it outlives the process. */
BlSorter *bl_sorter_new(const char *spill_folder, size_t run_events, GError **error);
void bl_sorter_free(BlSorter *sorter);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BlSorter, bl_sorter_free)

bool bl_sorter_push(BlSorter *sorter, uint32_t source, const BlEvent *events, size_t count, GError **error);
bool bl_sorter_finish(BlSorter *sorter, GError **error);

typedef struct BlMerge BlMerge;

/* The events of these sources (uint32_t) on one clock, once the sorter has finished. */
BlMerge *bl_sorter_merge(BlSorter *sorter, const GArray *sources, BlClock clock);
void bl_merge_free(BlMerge *merge);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BlMerge, bl_merge_free)

/* Fills `events`, except at the end. */
bool bl_merge_read(BlMerge *merge, BlEvent *events, size_t capacity, size_t *count, GError **error);
