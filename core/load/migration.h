/* Brings a copy of a workspace of format 3 up to date. No other code asks for a version.
 *
 * That format knows its series only by their titles, so those are turned into metrics. It has no causes, and
 * takes a preempted process to be waiting, so its runs and messages are played through the state tracker
 * again. */
#pragma once

#include <gio/gio.h>
#include <stdbool.h>

bool bl_migration_is_needed(const char *path);

/* The file at `path` is not changed. */
bool bl_migrate(const char *path, const char *target, GCancellable *cancellable, GError **error);
