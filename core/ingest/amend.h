/* What can change in a workspace with its traces gone: logs can be added, and clock offsets given. */
#pragma once

#include "core/base/staged-file.h"
#include "core/model/log.h"

#include <gio/gio.h>

typedef struct {
  const GPtrArray *logs;      /* BlLog */
  const char *const *offsets; /* each "NAME=TIME" or "NAME=auto"; may be NULL */
} BlAmendment;

/* The file is a whole workspace, of any format, and `recording` is what it holds. Both are changed. */
bool bl_amend(const BlStagedFile *file, BlRecording *recording, BlAmendment amendment,
              GCancellable *cancellable, GError **error);
