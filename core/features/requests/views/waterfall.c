/* Draws one request: its parts, the largest reasons in words, and its rows. */
#include "core/features/requests/waterfall.h"

#include "core/features/requests/views/parts.h"
#include "core/features/requests/views/views.h"
#include "core/views/lanes/bands.h"

#include <math.h>

enum {
  MARGIN = 12,
  LINE = 19,
  ROW = 24,
  FIGURE_WIDTH = 62,
  REASONS_TOP = 76,
  AXIS_HEIGHT = 30,
  NARROWEST_LABELLED = 50
};

typedef struct {
  BlRoutes *routes;
  BlRequestOptions options;
  BlWaterfall *waterfall; /* NULL if there is no such request */
  char *title;
} Shown;

typedef struct {
  BlScene base;
  Shown *shown;
} Scene;

/* Its times are from the request's start. */
static BlTimeAxis axis_of(const BlWaterfall *waterfall, const BlViewport *viewport) {
  double left = floor(CLAMP(viewport->width * 0.4, 240, 460));
  return (BlTimeAxis){
      {0, MAX(bl_span_length(waterfall->request.span), 1)}, left, MAX(viewport->width - left - 20, 16)};
}

static BlRect place_bar(const BlWaterfall *waterfall, const BlTimeAxis *axis, const BlWaterfallBar *bar,
                        double top) {
  BlSpan span = bl_span_clip(bl_span_shift(bar->span, -waterfall->request.span.from_ns), axis->range);
  double left = round(bl_time_axis_x(axis, span.from_ns));
  return (BlRect){left, top + 3, MAX(round(bl_time_axis_x(axis, span.to_ns)) - left, 1), ROW - 6};
}

static void paint_row(const BlWaterfall *waterfall, const BlWaterfallRow *row, BlPainter *painter,
                      const BlTimeAxis *axis, double top) {
  double left = MARGIN + 12 * row->depth;
  double right = axis->x - FIGURE_WIDTH - MARGIN;
  left += 6 + bl_paint_text(painter, (BlRect){left, top, right - left, ROW},
                            (BlTextStyle){BL_FONT_NORMAL, row->has_failed ? BL_COLOR_PLAYHEAD : BL_COLOR_TEXT,
                                          PANGO_ALIGN_LEFT},
                            row->title);
  if (row->remark && bl_text_width(painter, BL_FONT_SMALL, row->remark) < right - left)
    bl_paint_text(painter, (BlRect){left, top, right - left, ROW},
                  (BlTextStyle){BL_FONT_SMALL, BL_COLOR_DIM_TEXT, PANGO_ALIGN_LEFT}, row->remark);
  bl_paint_text(painter, (BlRect){right, top, FIGURE_WIDTH, ROW},
                (BlTextStyle){BL_FONT_NORMAL, BL_COLOR_TEXT, PANGO_ALIGN_RIGHT},
                bl_format_duration(row->total_ns).text);
  for (guint i = 0; i < row->bars->len; i++) {
    const BlWaterfallBar *bar = &g_array_index(row->bars, BlWaterfallBar, i);
    BlRect box = place_bar(waterfall, axis, bar, top);
    box.width -= bar->part == BL_PART_QUEUED && box.width > 3;
    if (bar->part == BL_N_PARTS)
      bl_paint_rect(painter, (BlRect){box.x, box.y + 5, box.width, box.height - 10},
                    row->has_failed ? BL_COLOR_CRITICAL : BL_COLOR_DIM_TEXT);
    else
      bl_paint_rect(painter, box, bl_path_colors[bar->part]);
    if (box.width >= NARROWEST_LABELLED)
      bl_paint_text(painter, (BlRect){box.x + 4, box.y, box.width - 8, box.height},
                    (BlTextStyle){BL_FONT_SMALL,
                                  bar->part == BL_PART_TIMER || bar->part == BL_PART_PORT ? BL_COLOR_ON_DARK
                                                                                          : BL_COLOR_ON_LIGHT,
                                  PANGO_ALIGN_LEFT},
                    bar->text);
  }
}

static void paint_reasons(const BlWaterfall *waterfall, BlPainter *painter, double width) {
  const BlCharge *whole = &waterfall->breakdown.whole;
  bl_paint_parts(painter, (BlRect){MARGIN, 34, width, 15}, whole);
  bl_paint_part_keys(painter, (BlRect){MARGIN, 51, width, LINE}, whole, 1);
  for (guint i = 0; i < waterfall->reasons->len; i++) {
    const BlBlame *reason = &g_array_index(waterfall->reasons, BlBlame, i);
    g_autofree char *text = g_strdup_printf(
        "%s was %s.", bl_format_share(reason->charge.of[reason->part], whole->total_ns).text, reason->phrase);
    bl_paint_text(painter, (BlRect){MARGIN, REASONS_TOP + i * LINE, width, LINE},
                  (BlTextStyle){i ? BL_FONT_NORMAL : BL_FONT_BOLD, BL_COLOR_TEXT, PANGO_ALIGN_LEFT}, text);
  }
}

static void paint(const BlScene *scene, BlPainter *painter, const BlViewport *viewport) {
  const Shown *shown = ((const Scene *)scene)->shown;
  const BlWaterfall *waterfall = shown->waterfall;
  bl_paint_rect(painter, (BlRect){0, 0, viewport->width, viewport->height}, BL_COLOR_BACKGROUND);
  bl_paint_text(painter, (BlRect){MARGIN, 6, viewport->width - 2 * MARGIN, 22},
                (BlTextStyle){BL_FONT_TITLE, BL_COLOR_TEXT, PANGO_ALIGN_LEFT}, shown->title);
  if (!waterfall)
    return;
  BlTimeAxis axis = axis_of(waterfall, viewport);
  paint_reasons(waterfall, painter, viewport->width - 2 * MARGIN);
  bl_time_axis_paint(&axis, painter, (BlRect){axis.x - 30, scene->pinned_height - 22, axis.width + 50, 22},
                     MIN(viewport->height, scene->pinned_height + scene->scrolling_height));
  bl_paint_push_clip(
      painter, (BlRect){0, scene->pinned_height, viewport->width, viewport->height - scene->pinned_height});
  for (guint i = (guint)(viewport->scroll_y / ROW);
       i < waterfall->rows->len && i * ROW < viewport->scroll_y + viewport->height; i++) {
    const BlWaterfallRow *row = &g_array_index(waterfall->rows, BlWaterfallRow, i);
    double top = scene->pinned_height + i * ROW - round(viewport->scroll_y);
    if (i == 0 || (row->process && !row[-1].process))
      bl_paint_rect(painter, (BlRect){0, top, viewport->width, 1}, BL_COLOR_BORDER);
    paint_row(waterfall, row, painter, &axis, top);
  }
  cairo_restore(painter->cr);
}

static const BlWaterfallRow *row_at(const BlScene *scene, const BlViewport *viewport, double y) {
  const BlWaterfall *waterfall = ((const Scene *)scene)->shown->waterfall;
  double index = (y - scene->pinned_height + round(viewport->scroll_y)) / ROW;
  return waterfall && y >= scene->pinned_height && index < waterfall->rows->len
             ? &g_array_index(waterfall->rows, BlWaterfallRow, (guint)index)
             : NULL;
}

static BlHit hit(const BlScene *scene, const BlViewport *viewport, double x, double y) {
  const BlWaterfall *waterfall = ((const Scene *)scene)->shown->waterfall;
  const BlWaterfallRow *row = row_at(scene, viewport, y);
  double line = (y - REASONS_TOP) / LINE;
  uint32_t function = waterfall && line >= 0 && line < waterfall->reasons->len
                          ? g_array_index(waterfall->reasons, BlBlame, (guint)line).function
                          : 0;
  return row && row->process ? (BlHit){BL_HIT_LINK, .id = row->process}
         : function          ? (BlHit){BL_HIT_FUNCTION, .id = function}
                             : (BlHit){0};
}

static char *describe(const BlScene *scene, BlReader *reader, const BlViewport *viewport, double x,
                      double y) {
  const BlWaterfall *waterfall = ((const Scene *)scene)->shown->waterfall;
  const BlWaterfallRow *row = row_at(scene, viewport, y);
  if (!row)
    return waterfall && y < REASONS_TOP ? bl_parts_describe("Its parts", &waterfall->breakdown.whole, 1)
                                        : NULL;
  BlTimeAxis axis = axis_of(waterfall, viewport);
  for (guint i = row->bars->len; i-- > 0;) {
    const BlWaterfallBar *bar = &g_array_index(row->bars, BlWaterfallBar, i);
    if (bl_rect_contains(place_bar(waterfall, &axis, bar, y - 3), x, y))
      return g_strdup_printf("%s\n%s for %s, from %s\n%s", row->title,
                             bar->part == BL_N_PARTS ? "Open" : bl_path_part_titles[bar->part],
                             bl_format_duration(bl_span_length(bar->span)).text,
                             bl_format_exact(bar->span.from_ns).text, bar->text ? bar->text : "");
  }
  return g_strjoin("\n", row->title, row->remark, NULL);
}

static void clear_shown(gpointer data) {
  Shown *shown = data;
  bl_routes_unref(shown->routes);
  g_clear_pointer(&shown->waterfall, bl_waterfall_free);
  g_free(shown->title);
}

static void clear(BlScene *scene) {
  g_atomic_rc_box_release_full(((Scene *)scene)->shown, clear_shown);
}

static const BlSceneClass class = {.paint = paint, .hit = hit, .describe = describe, .clear = clear};

static void show_request(Shown *shown, BlReader *reader) {
  const BlRoute *route = bl_request_options_choose(&shown->options, shown->routes);
  bool is_of_bursts = false;
  g_autoptr(GArray) slowest =
      route ? bl_request_options_dup_slowest(&shown->options, reader, shown->routes, route,
                                             shown->options.rank + 1, &is_of_bursts)
            : NULL;
  if (!slowest || slowest->len == 0) {
    shown->title = g_strdup("No request ended in this range");
    return;
  }
  const BlRequest *request = &g_array_index(slowest, BlRequest, slowest->len - 1);
  shown->waterfall = bl_waterfall_new(reader, shown->routes, route, request);
  shown->title = g_strdup_printf(
      "%s took %s, at %s · number %s by latency%s", route->name,
      bl_format_duration(bl_span_length(request->span)).text, bl_format_duration(request->span.from_ns).text,
      bl_format_count(slowest->len).text, is_of_bursts ? " among those traced" : "");
}

static Shown *find_shown(BlReader *reader, const BlViewRequest *request) {
  BlRequestOptions options = *BL_VIEW_OPTIONS(BlRequestOptions, request);
  options.range = bl_span_length(options.range) > 0 ? options.range : request->viewport.range;
  Shown *before =
      request->previous && request->previous->class == &class ? ((Scene *)request->previous)->shown : NULL;
  bool has_routes = before && bl_span_equal(before->options.range, options.range);
  if (has_routes && before->options.route == options.route && before->options.rank == options.rank &&
      bl_span_equal(before->options.latencies, options.latencies))
    return g_atomic_rc_box_acquire(before);
  Shown *shown = g_atomic_rc_box_new(Shown);
  *shown = (Shown){has_routes ? bl_routes_ref(before->routes)
                              : bl_routes_find(reader, request->figures->actor_list, options.range),
                   .options = options};
  show_request(shown, reader);
  return shown;
}

static BlScene *build(BlReader *reader, const BlViewRequest *request) {
  Scene *scene = (Scene *)bl_scene_new(&class, sizeof(Scene));
  const BlWaterfall *waterfall = (scene->shown = find_shown(reader, request))->waterfall;
  if (waterfall && waterfall->reasons->len > 0 && g_array_index(waterfall->reasons, BlBlame, 0).function)
    scene->base.next_hit =
        (BlHit){BL_HIT_FUNCTION, .id = g_array_index(waterfall->reasons, BlBlame, 0).function};
  scene->base.row_height = ROW;
  scene->base.pinned_height = REASONS_TOP + (waterfall ? waterfall->reasons->len * LINE : 0) + AXIS_HEIGHT;
  scene->base.scrolling_height = waterfall ? (double)waterfall->rows->len * ROW : 0;
  return &scene->base;
}

BlPath *bl_waterfall_scene_get_path(const BlScene *scene) {
  const BlWaterfall *waterfall = scene ? ((const Scene *)scene)->shown->waterfall : NULL;
  return waterfall ? waterfall->path : NULL;
}

static const BlFlag flags[] = {
    BL_REQUEST_FLAG, {"rank", "N", "the Nth slowest (1)", bl_flag_check_count}, {0}};

const BlView bl_waterfall_view = {
    .name = "waterfall",
    .title = "One request",
    .description = "one request, through its spans and its processes",
    .flags = flags,
    .read_flags = bl_request_options_read,
    .needs_figures = true,
    .explain_lack = bl_requests_explain_lack,
    .build = build,
};
