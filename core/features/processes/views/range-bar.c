/* The bar that always shows the whole recording, with the visible range marked on it. */
#include "core/features/cluster/streams.h"
#include "core/features/counters/series-plots.h"
#include "core/features/processes/views/views.h"
#include "core/paint/plots.h"
#include "core/views/caption.h"
#include "core/views/lanes/load.h"
#include "core/views/lanes/tooltips.h"

#include <math.h>

enum { TOP = 7, BOTTOM = 3 };

typedef struct {
  BlScene base;
  BlCoverage *coverage;
  const BlStackStyle *style;
  double maximum;
  BlPlot *plot; /* in its place, for logs alone */
} Strip;

static BlTimeAxis get_axis(const BlScene *scene, const BlViewport *viewport) {
  return (BlTimeAxis){((const Strip *)scene)->coverage->span, BL_MARGIN,
                      MAX(viewport->width - 2 * BL_MARGIN, 1)};
}

static void paint(const BlScene *scene, BlPainter *painter, const BlViewport *viewport) {
  const Strip *strip = (const Strip *)scene;
  BlTimeAxis axis = get_axis(scene, viewport);
  double height = viewport->height - TOP - BOTTOM;
  bl_paint_rect(painter, (BlRect){0, 0, viewport->width, viewport->height}, BL_COLOR_BACKGROUND);
  bl_paint_stack(painter, &axis, TOP, height, strip->coverage, strip->style, strip->maximum);
  BlPlotGroup group = bl_plot_group(&strip->plot, strip->plot != NULL, true);
  bl_paint_plots(painter, &axis, TOP, height, &group, 0);
  double left = floor(bl_time_axis_x(&axis, viewport->range.from_ns));
  double right = MAX(ceil(bl_time_axis_x(&axis, viewport->range.to_ns)), left + 1);
  cairo_rectangle(painter->cr, 0, 0, left, viewport->height);
  cairo_rectangle(painter->cr, right, 0, viewport->width - right, viewport->height);
  bl_paint_set_color(painter, BL_COLOR_BACKGROUND, 0.62);
  cairo_fill(painter->cr);
  bl_paint_rounded_path(painter, (BlRect){left - 1, TOP - 2, right - left + 2, height + 3}, 3);
  bl_paint_set_color(painter, BL_COLOR_ACCENT, 1);
  cairo_set_line_width(painter->cr, 1.5);
  cairo_stroke(painter->cr);
  bl_caption_paint_playhead(painter, viewport, &axis, 0, viewport->height);
}

static char *describe(const BlScene *scene, BlReader *reader, const BlViewport *viewport, double x,
                      double y) {
  BlTimeAxis axis = get_axis(scene, viewport);
  if (bl_reader_get_recording(reader)->nodes->len == 0)
    return NULL;
  GString *text = g_string_new(NULL);
  bl_describe_load(text, reader, NULL, bl_time_axis_between(&axis, floor(x), floor(x) + 1), (BlSpan){0, 0});
  return g_string_free(text, FALSE);
}

static void clear(BlScene *scene) {
  bl_coverage_unref(((Strip *)scene)->coverage);
  g_clear_pointer(&((Strip *)scene)->plot, bl_plot_unref);
}

static bool count_transfer(const BlRow *row, gpointer sampler) {
  bl_sampler_count(sampler, row->span.to_ns, (double)bl_transfer_flow(row).count);
  return true;
}

/* Without states, what passes between nodes or schedulers says more than how many processes were alive. */
static bool shows_transfers(const BlRecording *recording) {
  return !bl_load_has_states(recording) &&
         recording->contents & (BL_HAS_TRAFFIC | BL_HAS_LOGGED_MIGRATIONS | BL_HAS_LOGGED_EXCHANGES);
}

static BlScene *build(BlReader *reader, const BlViewRequest *request) {
  static const BlSceneClass class = {
      .paint = paint, .get_axis = get_axis, .describe = describe, .clear = clear};
  const BlRecording *recording = bl_reader_get_recording(reader);
  double columns = MAX((request->viewport.width - 2 * BL_MARGIN) * request->columns_per_unit, 1);
  g_autoptr(BlSampler) sampler = bl_sampler_new(bl_recording_axis(recording), (uint32_t)columns);
  Strip *strip = (Strip *)bl_scene_new(&class, sizeof(Strip));
  const BlStream *const transfers[] = {&bl_traffic_stream, &bl_migrations_stream, &bl_exchanges_stream};
  for (size_t i = 0; shows_transfers(recording) && i < G_N_ELEMENTS(transfers); i++)
    bl_stream_visit(reader, transfers[i], BL_SPAN_ALL, count_transfer, sampler);
  strip->coverage =
      shows_transfers(recording) ? bl_sampler_take(sampler) : bl_load_sample(reader, request, sampler);
  strip->style = shows_transfers(recording) ? &bl_samples_style : bl_load_style(recording, false);
  if (recording->nodes->len == 0 && recording->series->len > 0 && !shows_transfers(recording))
    strip->plot = bl_series_plot(reader, &g_array_index(recording->series, BlSeries, 0),
                                 bl_recording_axis(recording), (uint32_t)columns);
  strip->maximum = bl_stack_choose_maximum(strip->coverage, strip->style, 1);
  return &strip->base;
}

const BlView bl_range_bar_view = {.name = "strip", .title = "The whole recording", .build = build};
