/* The input of a workspace, decoded: its definitions, its events in sorted runs, and the counts of those.
 * Importers push events in any order, one thread at a time. Memory grows with the processes but not with the
 * events, unless it is told to keep those in memory. A BlTracking makes a workspace of it. */
#pragma once

#include "core/base/progress.h"
#include "core/ingest/input-counts.h"
#include "core/ingest/sort/sorter.h"
#include "core/model/definitions.h"

/* Tests shrink these, so that small inputs take the paths that large ones do. */
typedef struct {
  size_t run_events;
  size_t lookahead_events;
  size_t open_track_bytes;
  size_t segment_moves;   /* changes of stack */
  size_t snapshot_events; /* An import that is watched shows its first snapshot after so many. */
} BlIngestBudget;

#define BL_INGEST_BUDGET ((BlIngestBudget){1 << 14, 1 << 17, 96 << 20, 1 << 14, 1 << 19})

typedef struct {
  BlIngestBudget budget;
  BlProgress *progress; /* may be NULL */
  char *spill_folder;   /* NULL to keep the events in memory */
  BlSorter *sorter;
  BlInputCounts *input_counts;
  BlDefinitions *definitions;
  GPtrArray *warnings;
  bool sorts_nodes; /* by their names, in place of the order of their sources */
} BlIngest;

BlIngest *bl_ingest_new(const char *spill_folder, BlIngestBudget budget, BlProgress *progress,
                        GError **error);
void bl_ingest_free(BlIngest *ingest);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BlIngest, bl_ingest_free)

/* What has been pushed so far, with no progress. It shares the events, and another thread may use it. */
BlIngest *bl_ingest_copy(BlIngest *ingest, GError **error);

/* Names only group and order the files of a wrap set, and appear in warnings. */
uint32_t bl_ingest_add_source(BlIngest *ingest, const char *name);

/* Takes a BlIngest, and has the shape that importers call. */
bool bl_ingest_push(gpointer sink, uint32_t source, const BlEvent *events, size_t count, GError **error);

/* Whether it has events, or a node that gave none. */
bool bl_ingest_has_nodes(const BlIngest *ingest);
