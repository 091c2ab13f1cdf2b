/* Turns the spools of a recording that is over into a workspace, or says why there is none. */
#pragma once

#include "core/load/load.h"
#include "core/record/plan.h"

typedef struct {
  const BlRecordPlan *plan;
  GPtrArray *feeds; /* BlFeed */
  GPtrArray *logs;  /* BlSideLog */
  int64_t other_vms;
  const GError *error; /* that cut the recording short, or NULL */
} BlHarvest;

BlWorkspace *bl_harvest_save(const BlHarvest *harvest, const char *target, BlProgress *progress,
                             GCancellable *cancellable, GError **error);
