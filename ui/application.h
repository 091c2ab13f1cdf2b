#pragma once

#include "core/load/load.h"
#include "core/record/options/options.h"

/* Shows the window, with these inputs open if there are any, and returns when it is closed.
 * `topology` may be NULL. */
bool bl_application_run(const BlLoadRequest *request, const char *topology, const char *page, GError **error);

/* Likewise, watching these nodes. It saves their history into `folder`. */
bool bl_application_watch(const BlRecordOptions *options, const char *folder, GError **error);
