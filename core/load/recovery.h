/* Recordings that were never saved, because Beamline was killed or the disk was full. Their spools lie beside
 * the workspace that they were meant for, as NAME.beamline.N.spool. */
#pragma once

#include "core/load/pipeline.h"

#define BL_SPOOL_LEFTOVER "spools"

char *bl_recovery_dup_spool_path(const char *target, unsigned number);

/* The workspaces for which spools were left, as absolute paths. */
GStrv bl_recovery_list(void);

/* The spools that the earliest unsaved recording for `target` has left. */
GStrv bl_recovery_list_spools(const char *target);

/* The spools of a recording that is still being made for `target`, or NULL. */
GStrv bl_recovery_list_growing(const char *target);

/* Imports the request's paths, which are those spools, and removes them. It never replaces a file: if the
 * target is taken, the workspace gets a name beside it. */
BlWorkspace *bl_recovery_save(const BlLoadRequest *request, GError **error);
