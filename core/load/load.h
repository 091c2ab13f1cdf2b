/* The two ways from what a user names to a workspace. Both block, so the window calls them on a worker. */
#pragma once

#include "core/load/pipeline.h"
#include "core/store/workspace.h"

/* Opens a workspace as it is, and traces through the cache. Logs and offsets change a copy of a workspace. */
BlWorkspace *bl_load_open(const BlLoadRequest *request, GError **error);

/* Imports to `target`, past the cache. */
BlWorkspace *bl_load_import(const BlLoadRequest *request, const char *target, GError **error);

/* Fails if writing to `output` would replace one of the inputs. */
bool bl_load_check_output(const char *const *paths, const char *output, GError **error);
