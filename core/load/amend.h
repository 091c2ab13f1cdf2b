/* What can change in a workspace with its traces gone: logs can be added, and clock offsets given. */
#pragma once

#include "core/model/log.h"
#include "core/store/database.h"

#include <gio/gio.h>

typedef struct {
  const GPtrArray *logs;      /* BlLog */
  const char *const *offsets; /* each "NAME=TIME" or "NAME=auto"; may be NULL */
} BlAmendment;

/* The database is a committed workspace, and `recording` is what it holds. Both are changed, and so are the
 * logs. */
bool bl_amend(BlDatabase *database, BlRecording *recording, BlAmendment amendment, GCancellable *cancellable,
              GError **error);
