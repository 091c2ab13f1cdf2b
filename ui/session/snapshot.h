/* A workspace that takes the place of the session's, with all that the session needs in order to change over
 * to it at once. A watch gives several a second, and a long import a few while it goes on. */
#pragma once

#include "core/features/processes/figures.h"
#include "core/findings/findings.h"
#include "core/store/catalog/code.h"

typedef enum {
  BL_WORKSPACE_WHOLE,
  BL_WORKSPACE_IMPORTING, /* It has only what has been imported so far. */
  BL_WORKSPACE_LIVE,      /* The window follows a watch. */
} BlWorkspaceState;

typedef struct {
  BlWorkspace *workspace;
  BlWorkspaceState state;
  BlSpan range;
  int64_t newest_ns; /* the last instant that every node which is up has told of */
  BlRangeFigures *figures;
  BlCode *code;
  BlFindings *findings; /* NULL unless it is live */
  GArray *series;       /* as bl_counters_list() */
  BlIdSet *selection;
  uint32_t focus;
} BlSnapshot;

/* The processes that the user has chosen in the workspace before. */
typedef struct {
  BlWorkspace *workspace; /* NULL if there are none */
  BlActorList *actor_list;
  BlIdSet *selection;
  uint32_t focus;
} BlChoice;

void bl_choice_clear(BlChoice *choice);

/* Its range is the last `length_ns` of the workspace at most. It blocks. */
BlSnapshot *bl_snapshot_new(BlWorkspace *workspace, BlWorkspaceState state, int64_t length_ns,
                            const BlChoice *choice, GCancellable *cancellable, GError **error);
void bl_snapshot_free(BlSnapshot *snapshot);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BlSnapshot, bl_snapshot_free)

/* What to add to a time on one recording's axis to get the same instant on the other's. */
int64_t bl_snapshot_measure_shift(const BlRecording *from, const BlRecording *to);

/* The id of the series with the same name and source's name as `series` of `from`, or 0. */
uint32_t bl_snapshot_find_series(const BlSnapshot *snapshot, const BlRecording *from, const BlSeries *series);
