#include "ui/shell/call-charts.h"

#include "core/base/units.h"
#include "ui/widgets/look.h"

#include <math.h>

enum { CHART_HEIGHT = 66, TEXT_HEIGHT = 15, SCALE_WIDTH = 44, MOST_BARS = BL_OUTSTANDING_COLUMNS };

typedef struct {
  int count;
  int64_t values[MOST_BARS];
  int64_t edges_ns[MOST_BARS + 1];
  int64_t largest;
  const char *unit;
  BlColor color;
} Chart;

static void draw(GtkDrawingArea *area, cairo_t *cr, int width, int height, gpointer data) {
  const Chart *chart = data;
  const BlTextStyle left = {BL_FONT_SMALL, BL_COLOR_DIM_TEXT, PANGO_ALIGN_LEFT};
  const BlTextStyle right = {BL_FONT_SMALL, BL_COLOR_DIM_TEXT, PANGO_ALIGN_RIGHT};
  g_autoptr(BlPainter) painter = bl_look_new_painter(GTK_WIDGET(area), cr);
  double room = width - SCALE_WIDTH;
  double bottom = height - TEXT_HEIGHT;
  double gap = room / chart->count >= 6 ? 2 : 0;
  for (int i = 0; i < chart->count; i++) {
    double x = floor(room * i / chart->count);
    double bar = ceil(bottom * (double)chart->values[i] / (double)chart->largest);
    bl_paint_rect(painter, (BlRect){x, bottom - bar, floor(room * (i + 1) / chart->count) - x - gap, bar},
                  chart->color);
  }
  bl_paint_rect(painter, (BlRect){0, bottom, room, 1}, BL_COLOR_BORDER);
  bl_paint_text(painter, (BlRect){room, 0, SCALE_WIDTH, 11}, right, bl_format_count(chart->largest).text);
  bl_paint_text(painter, (BlRect){room, bottom - 11, SCALE_WIDTH, 11}, right, "0");
  BlRect labels = {0, bottom + 1, room, TEXT_HEIGHT - 1};
  bl_paint_text(painter, labels, left, bl_format_duration(chart->edges_ns[0]).text);
  bl_paint_text(painter, labels, right, bl_format_duration(chart->edges_ns[chart->count]).text);
}

static gboolean describe_bar(GtkWidget *area, int x, int y, gboolean by_keyboard, GtkTooltip *tooltip,
                             const Chart *chart) {
  int i = x * chart->count / MAX(gtk_widget_get_width(area) - SCALE_WIDTH, 1);
  if (i < 0 || i >= chart->count)
    return FALSE;
  g_autofree char *text = g_strdup_printf("%s to %s: %s %s", bl_format_exact(chart->edges_ns[i]).text,
                                          bl_format_exact(chart->edges_ns[i + 1]).text,
                                          bl_format_count(chart->values[i]).text, chart->unit);
  gtk_tooltip_set_text(tooltip, text);
  return TRUE;
}

static GtkWidget *new_chart(const Chart *prototype, const char *label) {
  Chart *chart = g_memdup2(prototype, sizeof *prototype);
  chart->largest = 1;
  for (int i = 0; i < chart->count; i++)
    chart->largest = MAX(chart->largest, chart->values[i]);
  GtkWidget *area = g_object_new(GTK_TYPE_DRAWING_AREA, "content-height", CHART_HEIGHT, "has-tooltip", TRUE,
                                 "accessible-role", GTK_ACCESSIBLE_ROLE_IMG, NULL);
  gtk_drawing_area_set_draw_func(GTK_DRAWING_AREA(area), draw, chart, g_free);
  g_signal_connect(area, "query-tooltip", G_CALLBACK(describe_bar), chart);
  bl_look_follow_theme(area);
  bl_look_set_accessible_label(area, label);
  return area;
}

GtkWidget *bl_latency_histogram_new(const BlLatency *latency) {
  Chart chart = {.unit = "calls", .color = BL_COLOR_ACCENT};
  int first = 0;
  int end = BL_LATENCY_BUCKETS - 1;
  while (first + 1 < end && latency->buckets[first] == 0)
    first++;
  while (end > first + 1 && latency->buckets[end - 1] == 0)
    end--;
  chart.count = end - first;
  for (int i = 0; i <= chart.count; i++) {
    chart.values[i] = latency->buckets[first + i];
    chart.edges_ns[i] = INT64_C(1) << (first + i);
  }
  return new_chart(&chart, "Histogram of call latency");
}

GtkWidget *bl_outstanding_chart_new(const BlCalls *calls) {
  Chart chart = {.count = BL_OUTSTANDING_COLUMNS, .unit = "at most", .color = BL_COLOR_SCHEDULERS};
  for (int i = 0; i < chart.count; i++)
    chart.values[i] = calls->outstanding[i];
  for (int i = 0; i <= chart.count; i++)
    chart.edges_ns[i] =
        calls->range.from_ns + (int64_t)((double)bl_span_length(calls->range) * i / chart.count);
  return new_chart(&chart, "Outstanding calls over time");
}
