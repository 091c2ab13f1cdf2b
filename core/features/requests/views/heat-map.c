#include "core/features/requests/views/heat-map.h"

#include "core/base/units.h"

#include <math.h>

enum { SCALE_WIDTH = 58 };

static double share_of(const BlHeatMap *map, int64_t latency_ns) {
  return CLAMP((log10((double)MAX(latency_ns, 1)) - map->lowest) / (map->highest - map->lowest), 0, 1);
}

static int place(double share, int count) {
  return (int)CLAMP(share * count, 0, count - 1);
}

static int column_of(const BlHeatMap *map, int64_t time_ns) {
  return place((double)(time_ns - map->range.from_ns) / (double)bl_span_length(map->range), BL_HEAT_COLUMNS);
}

static int64_t start_of(const BlHeatMap *map, int column) {
  return map->range.from_ns + (int64_t)((double)bl_span_length(map->range) * column / BL_HEAT_COLUMNS);
}

static void count(const BlRequest *request, gpointer data) {
  BlHeatMap *map = data;
  uint32_t *cell = &map->counts[column_of(map, request->span.to_ns)]
                               [place(share_of(map, bl_span_length(request->span)), BL_HEAT_ROWS)];
  ++*cell;
  map->most = MAX(map->most, *cell);
}

BlHeatMap *bl_heat_map_new(BlReader *reader, const BlRoutes *routes, const BlRoute *route, BlSpan range) {
  BlHeatMap *map = g_new0(BlHeatMap, 1);
  int quickest = 0;
  while (quickest + 1 < BL_LATENCY_BUCKETS && route->latency.buckets[quickest] == 0)
    quickest++;
  map->range = range;
  map->highest = log10((double)MAX(route->latency.max_ns, 1)) + 0.1;
  map->lowest = MIN(quickest * log10(2), map->highest - 1.2);
  bl_route_visit(reader, routes, route, count, map);
  return map;
}

int64_t bl_heat_map_latency_at(const BlHeatMap *map, double share) {
  return (int64_t)MIN(pow(10, map->lowest + CLAMP(share, 0, 1) * (map->highest - map->lowest)),
                      (double)BL_TIME_MAX / 2);
}

/* A lone request has to be seen beside thousands. */
static double opacity_of(const BlHeatMap *map, uint32_t requests) {
  return 0.3 + 0.7 * log(requests) / log(MAX(map->most, 2));
}

static void paint_scale(const BlHeatMap *map, BlPainter *painter, const BlTimeAxis *axis, double top,
                        double height) {
  int step = (int)ceil(16 * (map->highest - map->lowest) / height);
  for (int power = (int)ceil(map->lowest); power <= map->highest; power += step) {
    double y = round(top + height * (1 - share_of(map, (int64_t)pow(10, power))));
    bl_paint_rect(painter, (BlRect){axis->x, y, axis->width, 1}, BL_COLOR_GRID);
    bl_paint_text(painter, (BlRect){axis->x - SCALE_WIDTH - 6, y - 8, SCALE_WIDTH, 16},
                  (BlTextStyle){BL_FONT_SMALL, BL_COLOR_DIM_TEXT, PANGO_ALIGN_RIGHT},
                  bl_format_exact((int64_t)pow(10, power)).text);
  }
}

void bl_heat_map_paint(const BlHeatMap *map, BlPainter *painter, const BlTimeAxis *axis, double top,
                       double height, BlSpan chosen) {
  paint_scale(map, painter, axis, top, height);
  bl_paint_push_clip(painter, (BlRect){axis->x, top, axis->width, height});
  if (bl_span_length(chosen) > 0) {
    double upper = top + height * (1 - share_of(map, chosen.to_ns));
    bl_paint_rect(
        painter,
        (BlRect){axis->x, upper, axis->width, top + height * (1 - share_of(map, chosen.from_ns)) - upper},
        BL_COLOR_PEAK);
  }
  for (int column = 0; column < BL_HEAT_COLUMNS; column++) {
    double left = round(bl_time_axis_x(axis, start_of(map, column)));
    double right = round(bl_time_axis_x(axis, start_of(map, column + 1)));
    for (int row = 0; row < BL_HEAT_ROWS; row++) {
      double upper = round(top + height * (BL_HEAT_ROWS - row - 1) / BL_HEAT_ROWS);
      if (map->counts[column][row] == 0)
        continue;
      cairo_rectangle(painter->cr, left, upper, right - left,
                      round(top + height * (BL_HEAT_ROWS - row) / BL_HEAT_ROWS) - upper);
      bl_paint_set_color(painter, BL_COLOR_ACCENT, opacity_of(map, map->counts[column][row]));
      cairo_fill(painter->cr);
    }
  }
  cairo_restore(painter->cr);
  bl_paint_rect(painter, (BlRect){axis->x, top + height, axis->width, 1}, BL_COLOR_BORDER);
}

char *bl_heat_map_describe(const BlHeatMap *map, int64_t time_ns, double share) {
  int column = column_of(map, time_ns);
  int row = place(share, BL_HEAT_ROWS);
  return g_strdup_printf(
      "%s\nEnded from %s to %s\nTook from %s to %s",
      bl_format_plural(map->counts[column][row], "request", "requests").text,
      bl_format_duration(start_of(map, column)).text, bl_format_duration(start_of(map, column + 1)).text,
      bl_format_duration(bl_heat_map_latency_at(map, (double)row / BL_HEAT_ROWS)).text,
      bl_format_duration(bl_heat_map_latency_at(map, (double)(row + 1) / BL_HEAT_ROWS)).text);
}
