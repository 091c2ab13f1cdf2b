/* Turns the spools of a recording that is over into a workspace, or says why there is none. */
#pragma once

#include "core/load/load.h"
#include "core/record/options/plan.h"

typedef struct {
  const BlRecordPlan *plan;
  GPtrArray *feeds; /* BlFeed */
  GPtrArray *logs;  /* BlSideLog */
  int64_t other_vms;
  const GError *error; /* that cut the recording short, or NULL */
} BlSpoolImport;

BlWorkspace *bl_spool_import_save(const BlSpoolImport *import, const char *target, BlProgress *progress,
                                  GCancellable *cancellable, GError **error);
