#include "ui/inspector/call-charts.h"

#include "core/paint/bars.h"
#include "ui/widgets/look.h"

enum { CHART_HEIGHT = 66 };

static void draw(GtkDrawingArea *area, cairo_t *cr, int width, int height, gpointer bars) {
  g_autoptr(BlPainter) painter = bl_look_new_painter(GTK_WIDGET(area), cr);
  bl_paint_bars(painter, (BlRect){0, 0, width, height}, bars);
}

static gboolean describe_bar(GtkWidget *area, int x, int y, gboolean by_keyboard, GtkTooltip *tooltip,
                             const BlBars *bars) {
  g_autofree char *text = bl_bars_describe(bars, (BlRect){.width = gtk_widget_get_width(area)}, x);
  gtk_tooltip_set_text(tooltip, text);
  return text != NULL;
}

static GtkWidget *new_chart(BlBars prototype, const char *label) {
  BlBars *bars = g_memdup2(&prototype, sizeof prototype);
  GtkWidget *area = g_object_new(GTK_TYPE_DRAWING_AREA, "content-height", CHART_HEIGHT, "has-tooltip", TRUE,
                                 "accessible-role", GTK_ACCESSIBLE_ROLE_IMG, NULL);
  gtk_drawing_area_set_draw_func(GTK_DRAWING_AREA(area), draw, bars, g_free);
  g_signal_connect(area, "query-tooltip", G_CALLBACK(describe_bar), bars);
  bl_look_follow_theme(area);
  bl_look_set_accessible_label(area, label);
  return area;
}

GtkWidget *bl_latency_histogram_new(const BlLatency *latency) {
  return new_chart(bl_bars_of_latency(latency), "Histogram of call latency");
}

GtkWidget *bl_outstanding_chart_new(const BlCalls *calls) {
  return new_chart(bl_bars_of_outstanding(calls), "Outstanding calls over time");
}
