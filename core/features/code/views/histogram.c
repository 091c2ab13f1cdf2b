/* How long one function's calls took. */
#include "core/features/code/call-graph.h"
#include "core/features/code/function-use.h"
#include "core/features/code/views/views.h"
#include "core/paint/bars.h"
#include "core/views/view.h"

enum { MARGIN = 12, LINE_HEIGHT = 20, HEIGHT = 420 };

typedef struct {
  BlScene base;
  char *title;
  char *figures;
  const char *caveat;
  BlBars bars;
} Histogram;

static void paint(const BlScene *scene, BlPainter *painter, const BlViewport *viewport) {
  const Histogram *histogram = (const Histogram *)scene;
  const BlTextStyle small = {BL_FONT_SMALL, BL_COLOR_DIM_TEXT, PANGO_ALIGN_LEFT};
  BlRect line = {MARGIN, 4, viewport->width - 2 * MARGIN, LINE_HEIGHT};
  bl_paint_text(painter, line, (BlTextStyle){BL_FONT_BOLD, BL_COLOR_TEXT, PANGO_ALIGN_LEFT},
                histogram->title);
  line.y += LINE_HEIGHT;
  bl_paint_text(painter, line, (BlTextStyle){BL_FONT_NORMAL, BL_COLOR_TEXT, PANGO_ALIGN_LEFT},
                histogram->figures);
  line.y += LINE_HEIGHT;
  bl_paint_text(painter, line, small,
                "Calls by their wall time from call to return. Each bar ends at twice its start.");
  line.y += histogram->caveat ? LINE_HEIGHT : 0;
  bl_paint_text(painter, line, small, histogram->caveat);
  line.y += LINE_HEIGHT;
  if (histogram->bars.count > 0)
    bl_paint_bars(painter, (BlRect){MARGIN, line.y, line.width, viewport->height - line.y}, &histogram->bars);
}

static void clear(BlScene *scene) {
  g_free(((Histogram *)scene)->title);
  g_free(((Histogram *)scene)->figures);
}

static uint32_t find_busiest(BlReader *reader, const BlProfileQuery *query) {
  g_autoptr(BlCallGraph) graph = bl_call_graph_find(reader, query);
  for (guint i = 0; i < graph->functions->len; i++) {
    const BlCallFigures *figures = bl_call_figures_at(graph->functions, i);
    if (figures->weights.of[BL_MEASURE_CALLS] > 0 &&
        !bl_function_is_pseudo(&graph->code->functions[figures->function]))
      return figures->function;
  }
  return 0;
}

static BlScene *build(BlReader *reader, const BlViewRequest *request) {
  static const BlSceneClass class = {.paint = paint, .clear = clear};
  const BlRecording *recording = bl_reader_get_recording(reader);
  BlProfileQuery query = bl_view_request_query(request, recording);
  uint32_t function = BL_VIEW_OPTIONS(BlCodeOptions, request)->function
                          ? BL_VIEW_OPTIONS(BlCodeOptions, request)->function
                          : find_busiest(reader, &query);
  BlLatency latency = bl_function_find_latency(reader, &query, function);
  Histogram *histogram = (Histogram *)bl_scene_new(&class, sizeof(Histogram));
  histogram->base.pinned_height = MIN(request->viewport.height, HEIGHT);
  histogram->base.row_height = 1;
  histogram->title = g_strdup(bl_reader_get_function_name(reader, function));
  histogram->caveat = bl_profile_caveat(recording, bl_recording_profile(recording, query.options.index));
  if (latency.count == 0) {
    histogram->figures = g_strdup("No call ended in this range.");
    return &histogram->base;
  }
  histogram->figures =
      g_strdup_printf("%s · mean %s · p50 %s · p90 %s · p99 %s · longest %s",
                      bl_format_plural(latency.count, "call", "calls").text,
                      bl_format_duration(bl_mean(latency.total_ns, latency.count)).text,
                      bl_format_duration(latency.p50_ns).text, bl_format_duration(latency.p90_ns).text,
                      bl_format_duration(latency.p99_ns).text, bl_format_duration(latency.max_ns).text);
  histogram->bars = bl_bars_of_latency(&latency);
  return &histogram->base;
}

static const BlFlag flags[] = {
    {"function", "M:F/A", "show it", NULL},
    {0},
};

const BlView bl_histogram_view = {
    .name = "histogram",
    .title = "Call latency",
    .description = "how long the calls of --function took, or else of the busiest",
    .flags = flags,
    .read_flags = bl_code_options_read,
    .need = BL_NEEDS_CALL_TIMES,
    .build = build,
};
