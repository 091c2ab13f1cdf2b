/* The single calls of a traced process, each from its start to its end. */
#pragma once

#include "core/features/code/profile-query.h"

typedef struct {
  uint32_t process;
  uint32_t function;
  uint32_t depth; /* from 0 */
  BlSpan span;    /* not clipped */
  bool has_start; /* Without a call record, it starts where it was first seen. */
  bool has_end;   /* Without a return or an exit, it ends where the records do. */
} BlActivation;

/* Either may be NULL. They may look up actors and texts, but not read a track. */
typedef struct {
  void (*enter)(const BlActivation *activation, gpointer data); /* Its end is not yet known. */
  void (*leave)(const BlActivation *activation, gpointer data);
  gpointer data;
} BlActivationVisitor;

/* Those that overlap the query's range. It reads the process's calls from its first on. */
void bl_activations_visit(BlReader *reader, const BlProfileQuery *query, uint32_t process,
                          const BlActivationVisitor *visitor);

/* The same for each of the query's processes. */
void bl_activations_visit_all(BlReader *reader, const BlProfileQuery *query,
                              const BlActivationVisitor *visitor);

typedef struct {
  GArray *longest; /* BlActivation, by process, and then the longest in the range first or by start */
  int64_t count;   /* of all that matched */
} BlActivities;

/* `search` may be NULL. */
BlActivities *bl_activities_find(BlReader *reader, const BlProfileQuery *query, const GRegex *search,
                                 guint most, bool is_by_start);
void bl_activities_unref(BlActivities *activities);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BlActivities, bl_activities_unref)
