/* The series that a recording has: those of its logs, and those that its traces give. */
#pragma once

#include "core/base/id-set.h"
#include "core/store/workspace.h"

bool bl_counters_exist(const BlRecording *recording);

/* BlSeries: the logs', each node's, and then the heaps of the first few of `processes`, which may be NULL.
 * A series has the same id whatever the processes. */
GArray *bl_counters_list(BlReader *reader, const BlIdSet *processes);

/* The one series with this id, or none. */
GArray *bl_counters_find(BlReader *reader, uint32_t id);

/* Adds to `found` the ids of those whose names fit the pattern, in which * is any text. Fails if there is
 * none. */
bool bl_counters_match(BlReader *reader, const BlIdSet *processes, const char *pattern, BlIdSet *found,
                       GError **error);
