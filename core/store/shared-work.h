/* Reading one workspace on several cores. */
#pragma once

#include "core/store/workspace.h"

enum { BL_MOST_WORKERS = 4 };

/* `worker` is below BL_MOST_WORKERS, and no two calls with the same one are under way at once. */
typedef void (*BlWorkFunc)(BlReader *reader, guint worker, guint index, gpointer data);

/* Calls `work` for each index below `count`, and returns when all are done. Other threads help, with readers
 * that are idle. Their first error becomes this reader's. */
void bl_reader_share_work(BlReader *reader, guint count, BlWorkFunc work, gpointer data);
