/* For each of some processes, the times that count. */
#pragma once

#include "core/base/id-set.h"
#include "core/base/span.h"

typedef struct {
  BlIdSet *processes;
  GHashTable *spans; /* a process → GArray of BlSpan */
  BlSpan extent;
} BlIntervals;

BlIntervals *bl_intervals_new(void);
void bl_intervals_free(BlIntervals *intervals);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BlIntervals, bl_intervals_free)

/* In any order, and they may overlap. */
void bl_intervals_add(BlIntervals *intervals, uint32_t process, BlSpan span);

/* After the last has been added, and before any is asked for. */
void bl_intervals_settle(BlIntervals *intervals);
bool bl_intervals_have(const BlIntervals *intervals, uint32_t process, int64_t time_ns);
