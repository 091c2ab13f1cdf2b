/* Puts events in time order in bounded memory. Runs are sorted and spilled on a thread of their own while
 * the importers go on, and merged afterwards. Events with equal times keep the order of their sources,
 * and within a source the order in which they were pushed. */
#pragma once

#include "core/model/event.h"

typedef struct BlSorter BlSorter;

/* The spill file has no name, so nothing of it outlives the process. With no folder, the runs stay in memory,
 * there is no thread, and nothing fails. */
BlSorter *bl_sorter_new(const char *spill_folder, size_t run_events, GError **error);
void bl_sorter_free(BlSorter *sorter);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BlSorter, bl_sorter_free)

bool bl_sorter_push(BlSorter *sorter, uint32_t source, const BlEvent *events, size_t count, GError **error);

/* Sorts all that has been pushed. The functions below need that, and more may be pushed afterwards. */
bool bl_sorter_flush(BlSorter *sorter, GError **error);

/* It shares the runs, so it costs little. Another thread may use it. */
BlSorter *bl_sorter_copy(const BlSorter *sorter);

/* Drops a source's events on the wall clock up to a time, that time included. */
void bl_sorter_forget(BlSorter *sorter, uint32_t source, int64_t until_ns);

/* The size of those of a source's runs that hold an event later than the time. */
int64_t bl_sorter_count_bytes(const BlSorter *sorter, uint32_t source, int64_t after_ns);

typedef struct BlMerge BlMerge;

#define BL_ANY_TIME ((BlSpan){INT64_MIN, INT64_MAX})

/* The events of these sources (uint32_t) on one clock, within the span. NULL stands for all sources. */
BlMerge *bl_sorter_merge(const BlSorter *sorter, const GArray *sources, BlClock clock, BlSpan span);
BlMerge *bl_sorter_merge_source(const BlSorter *sorter, uint32_t source, BlClock clock, BlSpan span);
void bl_merge_free(BlMerge *merge);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BlMerge, bl_merge_free)

/* Fills `events`, except at the end. */
bool bl_merge_read(BlMerge *merge, BlEvent *events, size_t capacity, size_t *count, GError **error);

/* The same, one event at a time. They give NULL at the end and after an error, and an event lasts until the
 * next call. `*error` may already be set. */
const BlEvent *bl_merge_peek(BlMerge *merge, GError **error);
const BlEvent *bl_merge_next(BlMerge *merge, GError **error);
