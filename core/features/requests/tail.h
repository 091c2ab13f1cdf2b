/* Some slow requests of a route against its typical ones. */
#pragma once

#include "core/analysis/intervals.h"
#include "core/features/requests/blame.h"

/* So many of each are read at most. */
enum { BL_MOST_COMPARED_REQUESTS = 400 };

typedef struct {
  BlBreakdown typical;
  BlBreakdown slow;
  BlBlame blame;
  char *sentence; /* "81% of the slowest requests’ time was in the queue of…"; NULL if there are none */
} BlTail;

/* `slow` (BlRequest) are in the order of their starts, and `adjective` says which they are. */
BlTail bl_tail_compare(BlReader *reader, const BlRoutes *routes, const BlRoute *route, const GArray *slow,
                       const char *adjective);
void bl_tail_clear(BlTail *tail);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(BlTail, bl_tail_clear)

/* The times at which processes ran or waited for those of a route's requests. */
BlIntervals *bl_route_dup_intervals(BlReader *reader, const BlRoutes *routes, const BlRoute *route,
                                    BlRequestChoice choice);
