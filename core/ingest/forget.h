/* Cuts the beginning off an ingest whose sources are all the recorder's. */
#pragma once

#include "core/ingest/ingest.h"

/* Drops each source's events up to its time on the wall clock. The processes and ports that are there at that
 * time keep their names, parents and links, as if the recording had begun then. It reads every event once.
 *
 * `addresses` are those that must keep their ids. It gains those that the events still use, and any other id
 * may be given to a new address. */
bool bl_ingest_forget(BlIngest *ingest, const int64_t *until_ns, BlIdSet *addresses, GError **error);
