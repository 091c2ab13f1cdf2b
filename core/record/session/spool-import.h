/* Turns the spools of a recording that is over into a workspace, or says why there is none. */
#pragma once

#include "core/load/load.h"
#include "core/record/options/plan.h"
#include "core/record/session/sources.h"

typedef struct {
  const BlSources *sources;
  const GPtrArray *logs; /* BlSideLog */
} BlSpoolImport;

BlWorkspace *bl_spool_import_save(const BlSpoolImport *import, const char *target, BlProgress *progress,
                                  GCancellable *cancellable, GError **error);
