/* What one request costs, by which two recordings under different loads can be compared. */
#pragma once

#include "core/features/requests/routes.h"

/* A figure that is not known is negative. */
typedef struct {
  const char *name; /* the route's; NULL for all requests together */
  int64_t count;
  double per_second;
  int64_t p50_ns;
  int64_t p99_ns;
  double cpu_ns;
  double messages;
  double bytes; /* allocated on heaps */
} BlRequestCost;

/* BlRequestCost: all requests first, and then each route of spans; empty if there are none. The first shares
 * out all that the nodes did. A route has only what was done on the way of its own requests. */
GArray *bl_request_costs_find(BlReader *reader, const BlRoutes *routes);
