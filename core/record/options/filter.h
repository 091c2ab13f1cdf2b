/* Filters that the node applies to events: "kind=send,receive", "label!=tick", "size>1kB", "process=db",
 * "message={order, _}". */
#pragma once

#include "core/base/units.h"

typedef struct {
  guint dropped_kinds;
  GStrv labels;
  bool keeps_labels; /* or else drops them */
  GString *messages; /* {IsKept, Clauses} between commas */
  GStrv processes;
  GStrv other_processes; /* that are left out */
  int64_t min_bytes;
  int64_t max_bytes;
} BlFilter;

void bl_filter_clear(BlFilter *filter);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(BlFilter, bl_filter_clear)

/* An event has to pass all of them. `conditions` may be NULL. */
bool bl_filter_read(BlFilter *filter, char **conditions, GError **error);

bool bl_filter_drops(const BlFilter *filter, const char *kind);

static inline bool bl_filter_is_by_size(const BlFilter *filter) {
  return filter->min_bytes > 0 || filter->max_bytes < BL_TIME_MAX;
}

/* Its part of the agent's settings, other than the processes. */
void bl_filter_put(const BlFilter *filter, GString *terms);
