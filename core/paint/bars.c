#include "core/paint/bars.h"

#include "core/base/units.h"

#include <math.h>

enum { TEXT_HEIGHT = 15, SCALE_WIDTH = 56, WIDE_BAR = 58 };

BlBars bl_bars_of_latency(const BlLatency *latency) {
  BlBars bars = {.unit = "calls", .color = BL_COLOR_ACCENT};
  int first = 0;
  int end = BL_LATENCY_BUCKETS - 1;
  while (first + 1 < end && latency->buckets[first] == 0)
    first++;
  while (end > first + 1 && latency->buckets[end - 1] == 0)
    end--;
  /* A coarse clock gives calls of no length, and then nothing up to its tick: that is one bar. */
  int second = first + 1;
  while (first == 0 && second < end && latency->buckets[second] == 0)
    second++;
  bars.values[0] = latency->buckets[first];
  bars.edges_ns[0] = first ? INT64_C(1) << first : 0;
  for (int bucket = second; bucket <= end; bucket++) {
    bars.values[++bars.count] = latency->buckets[bucket];
    bars.edges_ns[bars.count] = INT64_C(1) << bucket;
  }
  return bars;
}

BlBars bl_bars_of_outstanding(const BlCalls *calls) {
  BlBars bars = {.count = BL_OUTSTANDING_COLUMNS, .unit = "at most", .color = BL_COLOR_SCHEDULERS};
  for (int i = 0; i < bars.count; i++)
    bars.values[i] = calls->outstanding[i];
  for (int i = 0; i <= bars.count; i++)
    bars.edges_ns[i] =
        calls->range.from_ns + (int64_t)((double)bl_span_length(calls->range) * i / bars.count);
  return bars;
}

/* Times late in a recording need more than three digits to differ. */
static BlText format_edge(const BlBars *bars, int index) {
  int64_t last_ns = bars->edges_ns[bars->count];
  int64_t length_ns = last_ns - bars->edges_ns[0];
  return length_ns < last_ns / 10 ? bl_format_tick(bars->edges_ns[index], length_ns / 2, last_ns)
                                  : bl_format_duration(bars->edges_ns[index]);
}

void bl_paint_bars(BlPainter *painter, BlRect box, const BlBars *bars) {
  const BlTextStyle left = {BL_FONT_SMALL, BL_COLOR_DIM_TEXT, PANGO_ALIGN_LEFT};
  const BlTextStyle right = {BL_FONT_SMALL, BL_COLOR_DIM_TEXT, PANGO_ALIGN_RIGHT};
  const BlTextStyle above = {BL_FONT_SMALL, BL_COLOR_TEXT, PANGO_ALIGN_CENTER};
  double room = box.width - SCALE_WIDTH;
  bool is_wide = room / bars->count >= WIDE_BAR && box.height > 6 * TEXT_HEIGHT;
  double bottom = box.y + box.height - TEXT_HEIGHT;
  double height = box.height - (is_wide ? 2 : 1) * TEXT_HEIGHT;
  double gap = room / bars->count >= 6 ? 2 : 0;
  int64_t largest = 1;
  for (int i = 0; i < bars->count; i++)
    largest = MAX(largest, bars->values[i]);
  for (int i = 0; i < bars->count; i++) {
    double x = box.x + floor(room * i / bars->count);
    double width = box.x + floor(room * (i + 1) / bars->count) - x - gap;
    double bar = ceil(height * (double)bars->values[i] / (double)largest);
    bl_paint_rect(painter, (BlRect){x, bottom - bar, width, bar}, bars->color);
    if (is_wide)
      bl_paint_text(painter, (BlRect){x, bottom - bar - TEXT_HEIGHT, width, TEXT_HEIGHT}, above,
                    bl_format_count(bars->values[i]).text);
    if (is_wide || i == 0)
      bl_paint_text(painter, (BlRect){x, bottom + 1, room, TEXT_HEIGHT - 1}, left, format_edge(bars, i).text);
  }
  bl_paint_rect(painter, (BlRect){box.x, bottom, room, 1}, BL_COLOR_BORDER);
  bl_paint_text(painter, (BlRect){box.x + room, bottom - height, SCALE_WIDTH, 11}, right,
                bl_format_count(largest).text);
  bl_paint_text(painter, (BlRect){box.x + room, bottom - 11, SCALE_WIDTH, 11}, right, "0");
  bl_paint_text(
      painter,
      (BlRect){box.x + (is_wide ? room : 0), bottom + 1, is_wide ? SCALE_WIDTH : room, TEXT_HEIGHT - 1},
      is_wide ? left : right, format_edge(bars, bars->count).text);
}

char *bl_bars_describe(const BlBars *bars, BlRect box, double x) {
  int i = (int)floor((x - box.x) * bars->count / MAX(box.width - SCALE_WIDTH, 1));
  if (i < 0 || i >= bars->count)
    return NULL;
  return g_strdup_printf("%s to %s: %s %s", bl_format_exact(bars->edges_ns[i]).text,
                         bl_format_exact(bars->edges_ns[i + 1]).text, bl_format_count(bars->values[i]).text,
                         bars->unit);
}
