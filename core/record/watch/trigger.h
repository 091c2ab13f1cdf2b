/* Limits on a node's counters, at which a history is saved. */
#pragma once

#include "core/model/log.h"

/* From texts such as "mailbox>1000", "run-queue>50" and "memory>2GB". NULL, with the error set, for any
 * other. */
GArray *bl_triggers_read(char **texts, GError **error);

/* If a reading after that time has gone over a limit from under it, gives a sentence that follows the node's
 * name. */
char *bl_triggers_check(const GArray *triggers, const BlLog *log, int64_t after_ns);
