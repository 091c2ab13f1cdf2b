/* The table `top`: the busiest and the largest processes of each node, about once a second. */
#pragma once

#include "core/model/log.h"
#include "core/store/database.h"
#include "core/store/workspace.h"

/* `rows` are BlTopRow, on the source's clock. */
void bl_top_write(BlDatabase *database, uint32_t source, const GArray *rows);

/* BlTopRow on the shared axis, which own their texts: each log's last look within the range or else before
 * it, the hardest working first. */
GArray *bl_reader_dup_top(BlReader *reader, BlSpan range);

typedef enum { BL_TOP_BY_REDUCTIONS, BL_TOP_BY_MEMORY, BL_TOP_BY_MAILBOX } BlTopOrder;

/* The largest first. */
void bl_top_sort(GArray *rows, BlTopOrder order);
