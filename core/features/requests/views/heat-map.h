/* How many of a route's requests ended at each time, and took how long. Latency runs upwards, on a scale of
 * logarithms. */
#pragma once

#include "core/features/requests/routes.h"
#include "core/paint/time-axis.h"

enum { BL_HEAT_COLUMNS = 120, BL_HEAT_ROWS = 24 };

typedef struct {
  BlSpan range;
  double lowest; /* the logarithms of the latencies at the foot and at the top */
  double highest;
  uint32_t counts[BL_HEAT_COLUMNS][BL_HEAT_ROWS];
  uint32_t most;
} BlHeatMap;

BlHeatMap *bl_heat_map_new(BlReader *reader, const BlRoutes *routes, const BlRoute *route, BlSpan range);

/* With its scale to the left of the axis. `chosen` are latencies to mark, and may be empty. */
void bl_heat_map_paint(const BlHeatMap *map, BlPainter *painter, const BlTimeAxis *axis, double top,
                       double height, BlSpan chosen);

/* `share` is of the height, from the foot. */
int64_t bl_heat_map_latency_at(const BlHeatMap *map, double share);
char *bl_heat_map_describe(const BlHeatMap *map, int64_t time_ns, double share);
