/* Turns a history, as it is now, into a workspace. These block. */
#pragma once

#include "core/load/load.h"
#include "core/record/history.h"

/* `title` may be NULL. */
BlWorkspace *bl_snapshot_save(BlHistory *history, const char *title, const char *target, BlProgress *progress,
                              GCancellable *cancellable, GError **error);

/* One in the cache, to look at. `is_brief` is as for bl_history_unroll(). */
BlWorkspace *bl_snapshot_take(BlHistory *history, bool is_brief, GCancellable *cancellable, GError **error);
