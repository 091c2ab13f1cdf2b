/* Brings a workspace of format 3 up to date. That format has no causes, and takes a preempted process to be
 * waiting. So its runs and messages are played through the state tracker again, into a copy. */
#pragma once

#include "core/store/workspace.h"

/* The old one has its file as its home, which is not changed. */
bool bl_migrate(BlWorkspace *old, const char *target, GCancellable *cancellable, GError **error);
